// The server finds issues and pages. Commands are this page's own controls that carry data-command.
import { begin } from "./asking.js";
import { on, plain } from "./dom.js";
import { currentRow, selected } from "./selection.js";

const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });

function itemFor(control, palette) {
  const item = element("button", "menu-item", control.dataset.command);
  const key = control.dataset.key;
  if (key) item.append(element("kbd", "push", /[A-Z]/.test(key) ? `Shift ${key}` : key.toUpperCase()));
  item.onclick = (event) => {
    event.stopPropagation();
    palette.close();
    control.click();
  };
  return item;
}

on("crewroom:opened", "#palette", begin);

on("crewroom:answered", "#palette", (palette) => {
  const words = plain(palette.querySelector("input").value).split(" ").filter(Boolean);
  const hasIssues = selected.size || currentRow();
  const isTyped = (command) => words.every((word) => plain(command).split(" ").some((own) => own.startsWith(word)));
  const controls = [...document.querySelectorAll("[data-command]")].filter(
    (control) => isTyped(control.dataset.command) && (hasIssues || !control.matches("[data-needs-issues]")),
  );
  if (!controls.length) return;
  const answers = palette.querySelector("[data-answers]");
  // "issues" is a page before it is the end of a command.
  const namesAPage = words.length && answers.firstElementChild?.textContent === "Go to";
  answers[namesAPage ? "append" : "prepend"](element("div", "menu-label", "Do"), ...controls.map((control) => itemFor(control, palette)));
});
