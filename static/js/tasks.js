import { announceTopics, on } from "./dom.js";

on("change", "[data-ticks] [data-task]", (box) => {
  const { ticks, basis } = box.closest("[data-ticks]").dataset;
  // If it is refused, the refresh puts the box back.
  htmx.ajax("POST", ticks, { source: box, values: { task: box.dataset.task, done: box.checked, basis } }).finally(() => announceTopics(null));
});
