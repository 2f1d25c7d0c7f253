// The row in focus, and the issues that are selected. Both outlast live updates.
import { on } from "./dom.js";

export const selected = new Set();
let focused, neighbours, lastToggled;
let formerPlace; // of the focused row, if a change has moved it: the ids of the rows that were after and before it

const links = (within = document) => [...within.querySelectorAll("[data-row-link]")];
const rowOf = (link) => link?.closest(".issue, .row");

const linkIn = (row) => (row?.matches("[data-row-link]") ? row : row?.querySelector("[data-row-link]"));

/** The row stays current while a menu or dialog has the focus. */
export function currentRow() {
  return focused?.isConnected ? rowOf(focused) : undefined;
}

/** On an issue's page, a key acts on the sub-issue in focus if there is one, and a click on the issue itself. */
export function issuesMeant(button, event) {
  const page = button.closest("[data-this-issue]")?.dataset.thisIssue;
  if (page && event.isTrusted) return [page];
  return selected.size ? [...selected] : [currentRow()?.dataset.issue ?? page].filter(Boolean);
}

function showSelection() {
  const rows = [...document.querySelectorAll("#rows [data-issue]")];
  const shown = new Set(rows.map((row) => row.dataset.issue));
  for (const key of selected) if (!shown.has(key)) selected.delete(key);
  for (const row of rows) row.querySelector(".issue-box").checked = selected.has(row.dataset.issue);
  const bar = document.getElementById("selection");
  if (!bar) return;
  bar.hidden = !selected.size;
  bar.querySelector("strong").textContent = `${selected.size} selected`;
}

export function select(rows, on = true) {
  for (const row of rows) if (row?.matches("#rows [data-issue]")) selected[on ? "add" : "delete"](row.dataset.issue);
  showSelection();
  return selected.size || !on;
}

export function clearSelection() {
  if (!selected.size && currentRow()) {
    focused.blur();
    focused = undefined;
  }
  selected.clear();
  showSelection();
}

export function moveBy(step) {
  const all = links();
  const former = formerPlace?.[step > 0 ? "after" : "before"].map((id) => document.getElementById(id)).find(Boolean);
  const link = linkIn(former) ?? all[Math.min(Math.max(all.indexOf(focused) + step, 0), all.length - 1)];
  link?.focus();
  return rowOf(link);
}

export function moveSideways(step) {
  const columns = [...document.querySelectorAll(".board .group:not(.is-empty)")];
  const here = currentRow()?.closest(".group");
  const there = columns[here ? columns.indexOf(here) + step : 0];
  const choices = there ? links(there) : [];
  choices[Math.min(here ? links(here).indexOf(focused) : 0, choices.length - 1)]?.focus();
  return there;
}

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("[data-row-link]") && target !== focused) formerPlace = undefined;
  if (target.matches("[data-row-link]")) focused = target;
  else if (!target.closest("dialog, [popover], #selection, .issue, .row")) focused = undefined;
});

on("click", ".issue-box", (box, event) => {
  const rows = [...document.querySelectorAll("#rows [data-issue]")];
  const [from, to] = [rows.indexOf(rowOf(box)), event.shiftKey ? rows.indexOf(lastToggled) : -1];
  select(to < 0 ? [rowOf(box)] : rows.slice(Math.min(from, to), Math.max(from, to) + 1), box.checked);
  lastToggled = rowOf(box);
  lastToggled.querySelector("[data-row-link]").focus();
});
on("click", "[data-clears]", clearSelection);

// A row that moves keeps the focus, and J goes on from where it was. One that leaves hands the focus to the next.
on("crewroom:patching", "[data-live]", (region) => {
  const all = links(region);
  const [at, ids] = [all.indexOf(focused), all.map((link) => rowOf(link).id)];
  neighbours = at < 0 ? undefined : { own: ids[at], after: ids.slice(at + 1), before: ids.slice(0, at).reverse(), group: focused.closest(".group") };
});

document.addEventListener("crewroom:content", ({ detail }) => {
  if (detail.id === "rows") showSelection();
  if (!neighbours) return;
  const { own, after, before, group } = neighbours;
  const row = [own, ...(formerPlace?.after ?? after), ...before].map((id) => document.getElementById(id)).find(Boolean);
  focused = linkIn(row);
  const all = links(detail);
  const hasMoved = row?.closest(".group") !== group || rowOf(all[all.indexOf(focused) + 1])?.id !== after[0];
  formerPlace = row?.id === own && detail.dataset.sort !== "manual" ? (formerPlace ?? (hasMoved ? neighbours : undefined)) : undefined;
  neighbours = undefined;
  const isElsewhere = document.querySelector("dialog[open], .menu:popover-open") || document.activeElement.matches("input:not([type=checkbox]), textarea");
  if (!isElsewhere && (document.activeElement === document.body || document.activeElement.matches("[data-row-link]"))) focused?.focus({ preventScroll: true });
});
