// Menus are native popovers. This places them, and moves through their items by keyboard.

import { on, plain } from "./dom.js";

const itemsOf = (menu) => [...menu.querySelectorAll(".menu-item:not([hidden])")];

export function place(menu, anchor) {
  const around = anchor.getBoundingClientRect();
  const fitsBelow = around.bottom + menu.offsetHeight + 12 < innerHeight;
  const top = fitsBelow ? around.bottom + 4 : Math.min(around.top, innerHeight - 8) - menu.offsetHeight - 4;
  menu.style.top = `${Math.max(top, 8)}px`;
  menu.style.left = `${Math.max(Math.min(around.left, innerWidth - menu.offsetWidth - 12), 8)}px`;
}

function placeAtItsButton(menu) {
  const button = document.querySelector(`[popovertarget="${menu.id}"]`);
  if (button) place(menu, button);
}

export function activate(menu, item = itemsOf(menu)[0]) {
  menu.querySelector(".is-active")?.classList.remove("is-active");
  item?.classList.add("is-active");
  item?.scrollIntoView({ block: "nearest" });
}

export function navigate(menu, event, choosingKeys = ["Enter"]) {
  const items = itemsOf(menu);
  const active = items.find((item) => item.matches(":focus")) ?? menu.querySelector(".is-active");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const next = items.at((items.indexOf(active) + step) % items.length);
    activate(menu, next);
    if (!event.target.matches("input, textarea")) next?.focus();
  } else if (choosingKeys.includes(event.key) && active && !event.isComposing) active.click();
  else return;
  event.preventDefault();
}

function filter(menu, text) {
  for (const item of menu.querySelectorAll(".menu-item")) item.hidden = !plain(item.textContent).includes(plain(text));
  activate(menu);
}

on("beforetoggle", ".menu[id]:not([data-asking])", (menu, event) => {
  if (event.newState !== "open") return;
  const box = menu.querySelector(".menu-filter");
  if (box) filter(menu, (box.value = ""));
  requestAnimationFrame(() => {
    placeAtItsButton(menu);
    if (!box) itemsOf(menu)[0]?.focus();
  });
}, true);

addEventListener("resize", () => document.querySelectorAll(".menu[id]:popover-open").forEach(placeAtItsButton));
on("input", ".menu:not([data-asking]) > .menu-filter", (box) => filter(box.closest(".menu"), box.value));
on("keydown", ".menu[id]:not([data-asking]):popover-open", navigate);
on("click", ".menu[id] .menu-item", (item) => item.closest(".menu").hidePopover());
