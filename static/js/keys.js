// A shortcut presses the element that carries it in data-key, so that each has a visible control.
import { openDialog } from "./dialogs.js";
import { on } from "./dom.js";
import { nudge } from "./dragging.js";
import { clearSelection, currentRow, moveBy, moveSideways, select, selected } from "./selection.js";

let last = {};

const MOVES = {
  j: () => moveBy(1),
  k: () => moveBy(-1),
  J: () => select([currentRow(), moveBy(1)]),
  K: () => select([currentRow(), moveBy(-1)]),
  x: () => currentRow() && select([currentRow()], !selected.has(currentRow().dataset.issue)),
  ArrowDown: () => currentRow() && moveBy(1),
  ArrowUp: () => currentRow() && moveBy(-1),
  ArrowRight: () => moveSideways(1),
  ArrowLeft: () => moveSideways(-1),
  Escape: clearSelection,
};

function press(key) {
  const named = CSS.escape(key);
  const target = currentRow()?.querySelector(`[data-row-key="${named}"]`) ?? document.querySelector(`[data-key="${named}"]`);
  if (target?.matches("form")) target.querySelector("textarea").focus();
  else target?.click();
  return target;
}

function handle(event) {
  // Letters go by Shift, and not by Caps Lock.
  const key = event.key.length > 1 ? event.key : event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  const withControl = event.ctrlKey || event.metaKey;
  if (key === "k" && withControl) return openDialog("palette") ?? true;
  if (document.querySelector('dialog[open], .menu:popover-open, [hx-get][hx-target="#dialog"].htmx-request')) return false;
  // A field in a menu that has just closed keeps the focus for a moment.
  if (event.target.closest("input:not([type=checkbox]), textarea, select")?.getClientRects().length) {
    return key === "Escape" && !event.defaultPrevented && event.target.blur();
  }
  if (withControl) return key === "a" && select(document.querySelectorAll("#rows [data-issue]"));
  if (event.altKey) return ["ArrowUp", "ArrowDown"].includes(key) && nudge(currentRow(), key === "ArrowUp");
  const [earlier, gap] = [last.key, event.timeStamp - last.timeStamp];
  last = { key, timeStamp: event.timeStamp };
  if (earlier === "g" && gap < 1500) return press(`g ${key}`);
  if (key in MOVES) return MOVES[key]();
  // A key held down, or struck twice, must not answer a second request that no one has read.
  return !event.repeat && !("yn".includes(key) && key === earlier && gap < 600) && press(key);
}

document.addEventListener("keydown", (event) => event.key && !event.defaultPrevented && handle(event) && event.preventDefault());
on("click", "[data-presses]", (element) => press(element.dataset.presses));
