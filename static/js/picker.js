// One menu for all that has many choices. A button names where they come from in data-picker.
import { begin } from "./asking.js";
import { on } from "./dom.js";
import { place } from "./menus.js";
import { currentRow, issuesMeant } from "./selection.js";
import { toast } from "./toasts.js";

let anchor;

on("click", "[data-picker]", (button, event) => {
  const picker = document.getElementById("picker");
  const keys = issuesMeant(button, event);
  if (button.matches("[data-needs-issues]") && !keys.length) return toast("Choose an issue first, with J or X.");
  const address = new URL(button.dataset.picker, location.href);
  if (button.matches("[data-needs-issues], .property-value")) keys.forEach((key) => address.searchParams.append("key", key));
  const forARow = button.matches(".property-value") ? keys[0] !== button.closest("[data-this-issue]").dataset.thisIssue : !button.getClientRects().length;
  anchor = (forARow && currentRow()?.querySelector("[data-row-link]")) || button;
  picker.dataset.asking = address;
  picker.querySelector("input").placeholder = button.dataset.hint ?? button.dataset.command;
  begin(picker);
  picker.showPopover();
  place(picker, anchor);
});

on("crewroom:answered", "#picker", (picker) => anchor.isConnected && place(picker, anchor));
