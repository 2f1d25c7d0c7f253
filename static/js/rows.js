// Lists of fields that a person adds to, such as an agent's variables.

import { on } from "./dom.js";

let added = 0;

on("click", "[data-add-row]", (button) => {
  const template = button.closest("[data-rows]").querySelector(":scope > template");
  template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("NEW_ROW", `new${++added}`));
  template.previousElementSibling.querySelector("input:not([type=hidden]), select").focus();
});

on("click", "[data-remove-row]", (button) => {
  const rows = button.closest("[data-rows]");
  button.closest("[data-row]").remove();
  rows?.querySelector(":scope > div > [data-add-row]")?.focus();
  rows?.dispatchEvent(new Event("change", { bubbles: true }));
});
