// An element with data-live="topic …" fetches its content again when a topic changes, and is patched in place.
// It asks data-src, or else this page for the template partial named by its id.

import { announceContent, on, oneAtATime, whenChanged } from "./dom.js";

const toggledByReader = new WeakMap();
const savedAt = new WeakMap();

/** A control shows what was chosen until it is saved, and an answer that was asked for before then can't put it back. */
export async function keepWhileSaving(control, saving) {
  savedAt.set(control, Infinity);
  await saving.finally(() => savedAt.set(control, performance.now()));
}

export function patch(element, html, morphStyle, askedAt = Infinity) {
  Idiomorph.morph(element, html, {
    morphStyle,
    ignoreActiveValue: document.activeElement?.matches("input:not([type=checkbox]), textarea"), // it skips a button's label too
    callbacks: {
      beforeNodeMorphed(old, next) {
        if (savedAt.get(old) > askedAt) return false;
        if (toggledByReader.has(old)) next.classList.toggle("is-open", toggledByReader.get(old));
        return !old.matches?.("[data-keep], :popover-open, [data-error-for]:not(:empty)"); // a refusal stays until the next try
      },
      beforeAttributeUpdated: (name) => name !== "open",
    },
  });
}

export function toggle(element) {
  toggledByReader.set(element, element.classList.toggle("is-open"));
}

const refresh = oneAtATime(async (region) => {
  const isLive = () => region.matches("[data-live]"); // a run's card no longer is, once a newer answer shows it ended
  if (!isLive()) return;
  const source = region.dataset.src;
  const askedAt = performance.now();
  const headers = { "X-Region": source ? "" : region.id, "X-Watched": document.hasFocus() ? "yes" : "" };
  const response = await fetch(source ?? location.href, { headers });
  if ([205, 401, 403, 404].includes(response.status)) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const html = await response.text();
  if (!isLive()) return;
  region.dispatchEvent(new CustomEvent("crewroom:patching", { bubbles: true }));
  patch(region, html, "innerHTML", askedAt);
  htmx.process(region);
  announceContent(region);
}, 100);

whenChanged("data-live", refresh);

// An open menu is left alone, so it catches up on closing.
on("toggle", "[data-live] [popover]", (menu, event) => event.newState === "closed" && refresh(menu.closest("[data-live]")), true);

on("click", "[data-show]", (button) => {
  const address = new URL(location.href);
  address.searchParams.set(button.dataset.of ? `show-${button.dataset.of}` : "show", button.dataset.show);
  history.replaceState(null, "", address);
  refresh(button.closest("[data-live]"));
});
