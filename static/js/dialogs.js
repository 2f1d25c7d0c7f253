// The one dialog that htmx fills, the palette, and the question before an act that is hard to undo.

import { on } from "./dom.js";

// As Escape does, so that a dialog which holds edits can ask first.
function dismiss(dialog) {
  if (dialog.dispatchEvent(new Event("cancel", { cancelable: true }))) dialog.close();
  return !dialog.open;
}

export function openDialog(id) {
  const dialog = document.getElementById(id);
  if (!dialog || dialog.open) return;
  if (![...document.querySelectorAll("dialog[open]")].reverse().every(dismiss)) return;
  dialog.showModal();
  dialog.dispatchEvent(new CustomEvent("crewroom:opened", { bubbles: true }));
}

document.addEventListener("htmx:afterSwap", (event) => event.target.id === "dialog" && openDialog("dialog"));
on("click", "[data-opens]", (button) => openDialog(button.dataset.opens));
on("click", "[data-close]", (button) => dismiss(button.closest("dialog")));
on("crewroom:done", "dialog", (dialog, { target }) => target.dataset.staysOpen || dialog.close());
on("close", "#dialog", (dialog) => dialog.open || dialog.replaceChildren(), true); // it may have shown a secret
on("mousedown", "#palette, #shortcuts", (dialog, event) => event.target === dialog && dialog.close());

export function askFirst({ question, verb, destroys }, act) {
  const dialog = document.getElementById("confirm");
  document.getElementById("confirm-question").textContent = question;
  const yes = document.getElementById("confirm-yes");
  yes.textContent = verb;
  yes.className = `button ${destroys ? "danger" : "primary"}`;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue === "yes" && act();
  dialog.showModal();
}

document.addEventListener("htmx:confirm", (event) => {
  const { question, elt, issueRequest } = event.detail;
  if (!question) return;
  event.preventDefault();
  askFirst({ question, verb: elt.textContent.trim() || elt.ariaLabel, destroys: elt.matches("[data-destroys]") }, () => issueRequest(true));
});
