// A team's form. Only an agent can lead.

import { on } from "./dom.js";

on("change", ".seat-row select", (select) => {
  if (select.querySelector("[data-person]:checked")) select.closest(".seat-row").querySelector("[name=leader]").checked = false;
});
