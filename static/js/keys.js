// A shortcut presses the element that carries it in data-key, so that each has a visible control.

import { openDialog } from "./dialogs.js";
import { on } from "./dom.js";

let last = {};

function press(key) {
  const target = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (target?.matches("form")) target.querySelector("textarea").focus();
  else target?.click();
  return target;
}

function moveBy(step) {
  const rows = [...document.querySelectorAll("[data-row-link]")];
  const row = rows[Math.min(Math.max(rows.indexOf(document.activeElement) + step, 0), rows.length - 1)];
  row?.focus();
  return row;
}

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (key === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    return openDialog("palette");
  }
  if (!key || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open], .menu:popover-open")) return;
  // A field in a menu that has just closed keeps the focus for a moment.
  if (event.target.closest("input, textarea, select")?.getClientRects().length) return key === "escape" && !event.defaultPrevented && event.target.blur();
  const step = { j: 1, k: -1 }[key];
  // A key held down, or struck twice, must not answer a second request that no one has read.
  const bounced = event.repeat || (key === last.key && event.timeStamp - last.timeStamp < 600);
  last = { key, timeStamp: event.timeStamp };
  if (step ? moveBy(step) : !bounced && press(key)) event.preventDefault();
});

on("click", "[data-presses]", (element) => press(element.dataset.presses));
