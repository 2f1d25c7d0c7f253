// Text boxes that grow, keep their drafts, and send on Ctrl or ⌘ + Enter.

import { on, whenShown } from "./dom.js";

const prepared = new WeakSet();
const draftKey = (name) => `draft:${document.body.dataset.member}:${name}`;

/** Of the drafts whose names begin so, the rest of each name. */
export function draftsUnder(beginning) {
  const prefix = draftKey(beginning);
  const found = Object.entries(localStorage).filter(([key, text]) => key.startsWith(prefix) && text.trim());
  return found.map(([key]) => key.slice(prefix.length));
}

function grow(box) {
  // Measuring shrinks the box for a moment; its parent holds the height, or the page would scroll.
  box.parentElement.style.minHeight = `${box.parentElement.offsetHeight}px`;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
  box.parentElement.style.minHeight = "";
}

export function setText(box, text, caret = text.length) {
  box.value = text;
  box.setSelectionRange(caret, caret);
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

function forgetDrafts(form) {
  form.querySelectorAll("[data-draft]").forEach((box) => localStorage.removeItem(draftKey(box.dataset.draft)));
}

function dismiss(form) {
  forgetDrafts(form);
  form.parentElement.replaceChildren();
}

on("input", "[data-grows]", grow);
on("input", "[data-draft]", (box) => {
  if (box.value) localStorage.setItem(draftKey(box.dataset.draft), box.value);
  else localStorage.removeItem(draftKey(box.dataset.draft));
});

whenShown("[data-draft], [data-grows]", (box) => {
  if (prepared.has(box)) return;
  prepared.add(box);
  const draft = box.dataset.draft && localStorage.getItem(draftKey(box.dataset.draft));
  if (draft) setText(box, draft);
  // A restored title is selected, so that typing a new one replaces it.
  box.setSelectionRange(draft && box.matches("input") ? 0 : box.value.length, box.value.length);
  if (box.matches("[data-grows]") && box.value) requestAnimationFrame(() => grow(box));
});

whenShown("[data-has-draft]", (prompt) => {
  const hasDraft = localStorage.getItem(draftKey(prompt.dataset.hasDraft));
  prompt.lastChild.textContent = hasDraft ? "Continue your draft…" : "Leave a reply…";
});

on("keydown", "form[data-composer]", (form, event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  ((event.shiftKey && form.querySelector("[name=another]")) || form.querySelector("[type=submit]"))?.click(); // htmx sends the value of the button last clicked
});

// Enter continues a list, and on an empty item ends it.
on("keydown", "textarea[data-mentions]", (box, event) => {
  const isPlain = event.key === "Enter" && !(event.ctrlKey || event.metaKey || event.shiftKey || event.isComposing);
  if (!isPlain || box.selectionStart !== box.selectionEnd || box.parentElement.querySelector(":popover-open")) return;
  const before = box.value.slice(0, box.selectionStart);
  const item = before.slice(before.lastIndexOf("\n") + 1).match(/^(\s*)(?:([-*+])|(\d+)\.) (\[[ xX]\] )?(.*)$/);
  if (!item) return;
  event.preventDefault();
  const [line, indent, bullet, number, task, words] = item;
  if (!words) box.setSelectionRange(before.length - line.length, before.length);
  // Unlike setting the value, this can be undone.
  document.execCommand("insertText", false, words ? `\n${indent}${bullet ?? `${Number(number) + 1}.`} ${task ? "[ ] " : ""}` : "\n");
});

// Before htmx follows a redirect or swaps anything.
on("htmx:beforeOnLoad", "form[data-composer]", (form, { detail }) => {
  if (detail.elt !== form || detail.xhr.status >= 300) return;
  forgetDrafts(form);
  const { formData } = detail.requestConfig;
  // What was typed while it was being sent is the start of the next message.
  const emptied = formData.has("another") ? "[name=title], [name=description], [data-each-time]" : "[name=body]";
  for (const box of form.querySelectorAll(emptied)) {
    const sent = formData.get(box.name);
    setText(box, box.value.startsWith(sent) ? box.value.slice(sent.length) : box.value);
  }
  if (formData.has("another")) form.querySelector("[name=title]").focus();
  form.dataset.staysOpen = formData.get("another") ?? "";
  form.querySelector(".will-run")?.replaceChildren();
});

on("crewroom:done", "form[data-dismissable]", dismiss);
on("click", "[data-dismiss]", (button) => dismiss(button.form));

// Asking for the editor again must not wipe the one that is open.
on("htmx:beforeRequest", "[data-fills]", (button, event) => {
  const open = document.querySelector(`${button.dataset.fills} textarea`);
  if (!open) return;
  event.preventDefault();
  open.focus();
});

on("click", "[data-starter]", (starter) => {
  const box = document.querySelector("#composer textarea");
  if (!box) return;
  setText(box, starter.textContent.trim());
  box.focus();
});

// Live updates never scroll. So sending a request to an agent makes room below it, for the run to grow into.
let awaited = "";

function revealAwaited() {
  const comment = awaited && document.getElementById(awaited);
  if (!comment) return;
  awaited = "";
  comment.closest(".column").classList.add("has-room");
  if (comment.getBoundingClientRect().top > innerHeight / 2) comment.scrollIntoView({ behavior: "smooth" });
}

document.addEventListener("crewroom:content", revealAwaited);
document.addEventListener("crewroom:done", ({ detail }) => (awaited = detail.reveal));
