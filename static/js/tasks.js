import { announceTopics, on } from "./dom.js";
import { keepWhileSaving } from "./regions.js";

on("change", "[data-ticks] [data-task]", (box) => {
  const { ticks, basis } = box.closest("[data-ticks]").dataset;
  const saving = htmx.ajax("POST", ticks, { source: box, values: { task: box.dataset.task, done: box.checked, basis } });
  // If it is refused, the refresh puts the box back.
  keepWhileSaving(box, saving).finally(() => announceTopics(null));
});
