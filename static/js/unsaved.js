// Long forms keep no draft, since they may hold keys. So the browser asks before their edits are left behind.

import { askFirst } from "./dialogs.js";
import { on } from "./dom.js";

const edited = new Set();

on("input", "form[data-guards-edits]", (form) => edited.add(form));

document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
  if (xhr.getResponseHeader("HX-Redirect")) edited.clear();
  else if (xhr.status < 300) edited.delete(elt);
});

addEventListener("beforeunload", (event) => [...edited].some((form) => form.isConnected) && event.preventDefault());

on("cancel", "#dialog", (dialog, event) => {
  if (event.target !== dialog || !edited.has(dialog.querySelector("form"))) return;
  event.preventDefault();
  askFirst({ question: "Close this without saving what you typed?", verb: "Discard", destroys: true }, () => dialog.close());
}, true);
