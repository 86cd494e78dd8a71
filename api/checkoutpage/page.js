"use strict";

const RETURN_AFTER = 3000, FIRST_PAUSE = 1000, LONGEST_PAUSE = 30000;
const opened = Date.now();
let main = document.querySelector("main"), served = main.innerHTML, timer;

function enhance() {
  for (const time of main.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang,
      {dateStyle: "medium", timeStyle: "short"});
  }
  // Replacing the page keeps the back button from leading here again.
  const back = main.querySelector("[data-return]");
  if (back) setTimeout(() => location.replace(back.href), RETURN_AFTER);
}

async function read(address) {
  const reply = await fetch(address, {signal: AbortSignal.timeout?.(LONGEST_PAUSE)});
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.text();
}

// A page that would look the same is left alone, so that the keyboard keeps its place.
async function update() {
  if (await read(main.dataset.poll) === main.dataset.stamp) return;
  const page = new DOMParser().parseFromString(await read(location.href), "text/html");
  const fresh = page.querySelector("main");
  if (fresh.innerHTML === served) {
    main.dataset.stamp = fresh.dataset.stamp;
    return;
  }
  served = fresh.innerHTML;
  main.replaceWith(fresh);
  main = fresh;
  document.title = page.title;
  enhance();
  main.querySelector("h1").focus();
}

// The pause grows by a second for each minute that the page has been open.
async function poll() {
  if (!main.dataset.poll) return;
  if (!document.hidden) await update().catch(() => {});
  clearTimeout(timer);
  timer = setTimeout(poll, Math.min(FIRST_PAUSE + (Date.now() - opened) / 60, LONGEST_PAUSE));
}

addEventListener("submit", (event) => event.target.setAttribute("aria-busy", "true"));
addEventListener("pageshow", () => main.querySelector("form")?.removeAttribute("aria-busy"));
document.addEventListener("visibilitychange", poll);
enhance();
timer = setTimeout(poll, FIRST_PAUSE);
