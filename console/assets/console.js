// Comforts only: every page and form works without this script.
"use strict";

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, textarea, select") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.getElementById("search")?.select();
  }
});

addEventListener("toggle", (event) => {
  if (event.newState === "open" && event.target.matches("dialog")) {
    event.target.querySelector("input:not([type=hidden]), textarea, select")?.focus();
  }
}, true);

// The server would act once anyway, but only its first reply has a new key or password.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  // Its reply is a file, so nothing else would show what taking that has changed.
  if (form.target === "_blank") setTimeout(() => location.replace(form.action), 2000);
  if (form.dataset.maxSize) {
    event.preventDefault();
    upload(form);
  }
});

// The menu may be taller than the window.
const current = document.querySelector("#menu [aria-current]");
current?.closest("nav").scrollTo(0, current.offsetTop + 2 * current.offsetHeight - innerHeight);

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

function upload(form) {
  const progress = form.querySelector("progress");
  const complain = (text) => {
    const note = form.parentElement.querySelector("[role=alert]") ?? document.createElement("p");
    Object.assign(note, { className: "note bad", role: "alert", textContent: text });
    form.before(note);
    form.ariaBusy = null;
    progress.hidden = true;
  };
  if (form.elements.file.files[0].size > form.dataset.maxSize) {
    return complain(`The file is larger than ${form.dataset.maxSize / 2 ** 20} MiB.`);
  }

  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  request.setRequestHeader("X-Requested-With", "upload");
  request.responseType = "document";
  request.upload.onprogress = (sent) => Object.assign(progress, { hidden: false, max: sent.total, value: sent.loaded });
  request.upload.onload = () => progress.removeAttribute("value"); // The server is reading it.
  request.onerror = () => complain("The upload did not finish. Sending it again is safe.");
  request.onload = () => {
    if (request.status === 200) return location.assign(request.responseURL);
    const key = request.response?.querySelector("#upload [name=idempotency_key]");
    if (key) form.elements.idempotency_key.value = key.value;
    complain(request.response?.querySelector("[role=alert]")?.textContent ?? `The server answered ${request.status}.`);
  };
  request.send(new FormData(form));
}
