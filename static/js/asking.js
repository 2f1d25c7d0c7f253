// A box that asks the server for choices as one types: the palette, and the picker.
import { on } from "./dom.js";
import { activate, navigate } from "./menus.js";

const latest = new WeakMap();

function ask(box) {
  const address = new URL(box.dataset.asking, location.href);
  address.searchParams.set("find", box.querySelector("input").value);
  const asked = fetch(address, { headers: { "X-Region": "" } })
    .then((response) => (response.ok ? response.text() : Promise.reject()))
    .catch(() => `<p class="menu-label">Crewroom can't be reached.</p>`)
    .then((html) => {
      if (latest.get(box) !== asked) return;
      latest.delete(box);
      const answers = box.querySelector("[data-answers]");
      answers.innerHTML = html;
      htmx.process(answers);
      box.dispatchEvent(new CustomEvent("crewroom:answered", { bubbles: true }));
      activate(box);
    });
  latest.set(box, asked);
}

/** The old choices go at once, but into a fresh holder: htmx may still await an answer for one of them. */
export function begin(box) {
  const old = box.querySelector("[data-answers]");
  old.before(old.cloneNode());
  old.hidden = true;
  old.removeAttribute("data-answers");
  old.querySelectorAll("[id]").forEach((element) => element.removeAttribute("id"));
  old.querySelectorAll(".menu-item").forEach((item) => (item.className = item.matches(".htmx-request") ? "htmx-request" : ""));
  box.querySelectorAll(":scope > [hidden]:not(:has(.htmx-request))").forEach((holder) => holder.remove());
  box.querySelector("input").value = "";
  ask(box);
}

on("input", "[data-asking]", ask);

on("keydown", "[data-asking]", async (box, event) => {
  if (!box.matches(":popover-open, [open]")) return;
  if (event.key !== "Enter" || event.isComposing || !latest.has(box)) return navigate(box, event);
  // Whoever types faster than the server answers means the first choice for what they typed.
  event.preventDefault();
  const input = box.querySelector("input");
  input.readOnly = true;
  while (latest.has(box)) await latest.get(box);
  input.readOnly = false;
  if (box.matches(":popover-open, [open]")) box.querySelector(".is-active")?.click();
});
