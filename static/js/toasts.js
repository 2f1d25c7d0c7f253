const toasts = document.getElementById("toasts");

function removeInTime(element) {
  setTimeout(() => element.remove(), 3000 + 45 * element.textContent.length);
}

export function toast(text, tone = "") {
  const element = Object.assign(document.createElement("div"), { className: `toast ${tone}`, textContent: text });
  if (document.querySelector("dialog[open]")) for (const shown of [false, true]) toasts.togglePopover(shown); // the last one shown is on top
  toasts.append(element);
  if (toasts.children.length > 3) toasts.firstElementChild.remove();
  removeInTime(element);
}

[...toasts.children].forEach(removeInTime);
