// What this browser remembers, in cookies so that the server can follow it.

import { on } from "./dom.js";

function remember(name, value) {
  document.cookie = `crewroom_${name}=${value}; path=/; max-age=31536000; samesite=lax${location.protocol === "https:" ? "; secure" : ""}`;
}

on("change", "[data-theme-choice]", (choice) => remember("theme", (document.documentElement.dataset.theme = choice.value)));
if (document.body.dataset.workspace) remember("workspace", document.body.dataset.workspace);
remember("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
document.documentElement.classList.toggle("is-apple", /Mac|iPhone|iPad/.test(navigator.userAgent));
