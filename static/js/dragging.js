// Dropping an issue in another group gives it that group's value. In the manual order, it also takes that place.
import { announceTopics, on } from "./dom.js";
import { selected } from "./selection.js";
import { toast } from "./toasts.js";

const NOT_MANUAL = "To arrange issues by hand, choose Display, Sort Manual.";
let dragged;

const regionOf = (element) => element.closest("[data-edits]");

function send(region, values) {
  return htmx.ajax("POST", region.dataset.edits, { source: region, target: "#dialog", swap: "innerHTML", values });
}

function changeFor(region, from, to) {
  const field = region.dataset.groupedBy;
  if (from === to || field === "none") return {};
  if (field !== "label") return { [field]: to.dataset.drop };
  const labels = { add_labels: to.dataset.drop, remove_labels: from.dataset.drop };
  return Object.fromEntries(Object.entries(labels).filter(([, name]) => name));
}

function placeAt(group, y) {
  const others = [...group.querySelectorAll("[data-issue]")].filter((row) => !dragged.keys.includes(row.dataset.issue));
  const next = others.find((row) => y < row.getBoundingClientRect().top + row.offsetHeight / 2);
  return next ? { side: "before", row: next } : { side: "after", row: others.at(-1) };
}

function unmark() {
  document.querySelectorAll("[data-dropping]").forEach((element) => delete element.dataset.dropping);
}

function end() {
  unmark();
  document.querySelector(".is-dragging")?.classList.remove("is-dragging");
  dragged = undefined;
}

export function nudge(row, isUp) {
  const region = row && regionOf(row);
  if (!region) return false;
  const neighbour = isUp ? row.previousElementSibling : row.nextElementSibling;
  if (region.dataset.sort !== "manual") toast(NOT_MANUAL);
  else if (neighbour?.dataset.issue) send(region, { key: row.dataset.issue, [isUp ? "before" : "after"]: neighbour.dataset.issue });
  return true;
}

on("dragstart", "[data-edits] [data-issue]", (row, event) => {
  const keys = selected.has(row.dataset.issue) ? [...selected] : [row.dataset.issue];
  dragged = { row, keys, from: row.closest("[data-drop]") };
  event.dataTransfer.effectAllowed = "move";
  event.dataTransfer.setData("text/plain", keys.join(" "));
  // Later, or the browser gives up the drag as the empty groups appear.
  setTimeout(() => dragged && regionOf(row).classList.add("is-dragging"));
});

on("dragover", "[data-drop]", (group, event) => {
  if (!dragged) return;
  event.preventDefault();
  unmark();
  const { side, row } = regionOf(group).dataset.sort === "manual" ? placeAt(group, event.clientY) : {};
  if (row) row.dataset.dropping = side;
  else if (group !== dragged.from) group.dataset.dropping = "in";
});

on("drop", "[data-drop]", (group, event) => {
  if (!dragged) return;
  event.preventDefault();
  const region = regionOf(group);
  const { side, row } = placeAt(group, event.clientY);
  const values = changeFor(region, dragged.from, group);
  if (region.dataset.sort === "manual" && row) values[side] = row.dataset.issue;
  if (Object.keys(values).length) {
    // Shown there at once. The refresh puts it back if the change is refused or asked about.
    if (row) row[side](dragged.row);
    else group.querySelector(".group-rows").prepend(dragged.row);
    group.classList.remove("is-empty");
    send(region, { key: dragged.keys, ...values }).finally(() => announceTopics(["issues"]));
  } else if (region.dataset.sort !== "manual") toast(NOT_MANUAL);
  end();
});

document.addEventListener("dragend", end);
