// Lists of fields that a person adds to, such as an agent's variables.

import { on } from "./dom.js";

let added = 0;

on("click", "[data-add-row]", (button) => {
  const template = button.closest("[data-rows]").querySelector(":scope > template");
  template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("NEW_ROW", `new${++added}`));
  template.previousElementSibling.querySelector("input:not([type=hidden])").focus();
});

on("click", "[data-remove-row]", (button) => button.closest("[data-row]").remove());
