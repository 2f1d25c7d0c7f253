// The @ picker. It only types a slug: a mention is plain text, however it got there.

import { setText } from "./composer.js";
import { on, plain } from "./dom.js";
import { activate, navigate, place } from "./menus.js";

const BEING_TYPED = /(?<![A-Za-z0-9_/=+%@])[@＠]([\p{L}\p{M}\p{N}_-]*)$/u;
const loading = new WeakMap();
const menuOf = (box) => box.nextElementSibling;
const typedAt = (box) => box.value.slice(Math.max(box.selectionStart - 120, 0), box.selectionStart).match(BEING_TYPED);

function close(box) {
  loading.delete(box); // fetched anew each time, for availability
  menuOf(box).hidePopover();
}

async function load(box) {
  const response = await fetch(box.dataset.mentions, { headers: { "X-Region": "" } }).catch(() => null);
  menuOf(box).innerHTML = response?.ok ? await response.text() : "";
}

async function update(box) {
  if (!typedAt(box) || document.activeElement !== box) return close(box);
  if (!loading.has(box)) loading.set(box, load(box));
  await loading.get(box);
  const typed = typedAt(box);
  const menu = menuOf(box);
  for (const choice of menu.children) choice.hidden = !typed || !plain(choice.dataset.words).includes(plain(typed[1]));
  const matches = [...menu.children].filter((choice) => !choice.hidden);
  if (!matches.length || document.activeElement !== box) return menu.hidePopover();
  menu.showPopover();
  place(menu, box);
  activate(menu, matches.find((choice) => choice.dataset.slug === typed[1]) ?? matches[0]);
}

on("input", "[data-mentions]", update);
on("focusout", "[data-mentions]", close);

on("keydown", "[data-mentions]", (box, event) => {
  if (!menuOf(box).matches(":popover-open") || event.isComposing || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") {
    event.preventDefault();
    close(box);
  } else navigate(menuOf(box), event, ["Enter", "Tab"]);
});

on("mousedown", ".mention-menu", (menu, event) => event.preventDefault()); // the text box keeps the focus
on("click", ".mention-menu [data-slug]", (choice) => {
  const box = choice.parentElement.previousElementSibling;
  const before = `${box.value.slice(0, box.selectionStart - (typedAt(box)?.[0].length ?? 0))}@${choice.dataset.slug} `;
  setText(box, before + box.value.slice(box.selectionStart), before.length);
});
