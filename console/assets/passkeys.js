// Has the browser make or use a passkey, and sends its answer with the form. Bytes travel as base64url.
"use strict";

const toBytes = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const toText = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

async function askBrowser(publicKey) {
  publicKey.challenge = toBytes(publicKey.challenge);
  for (const named of [publicKey.user, publicKey.excludeCredentials, publicKey.allowCredentials].flat()) {
    if (named) named.id = toBytes(named.id);
  }
  const credential = await navigator.credentials[publicKey.user ? "create" : "get"]({ publicKey });
  const response = { transports: credential.response.getTransports?.() };
  for (const part of ["clientDataJSON", "attestationObject", "authenticatorData", "signature", "userHandle"]) {
    if (credential.response[part]) response[part] = toText(credential.response[part]);
  }
  return JSON.stringify({ id: credential.id, rawId: toText(credential.rawId), type: credential.type, response });
}

const passkeyFaults = {
  InvalidStateError: "This device already has one of your passkeys.",
  NotAllowedError: "No passkey was given. Try again.",
  SecurityError: "Passkeys work only at the console's own address, and this is another.",
};

for (const answer of document.querySelectorAll("[name=answer]")) {
  const form = answer.form;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    event.stopPropagation();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      answer.value = await askBrowser(JSON.parse(answer.dataset.options));
      form.submit();
    } catch (fault) {
      const note = document.querySelector("[role=alert]") ?? document.createElement("p");
      const text = passkeyFaults[fault.name] ?? "This browser cannot use a passkey here.";
      Object.assign(note, { className: "note bad", role: "alert", textContent: text });
      form.before(note);
      form.ariaBusy = null;
    }
  });
}
