// A file to import goes up in parts, each small enough for any proxy.
import { on } from "./dom.js";
import { carriesFiles, upload } from "./uploads.js";

const PART = 2 * 2 ** 20;

async function send(card, file) {
  const [bar, error] = [card.querySelector("progress"), card.querySelector(".error")];
  if (!file || !bar.hidden) return;
  Object.assign(bar, { hidden: false, max: file.size || 1, value: 0 });
  error.textContent = "";
  try {
    const about = new URLSearchParams({ name: file.name, size: file.size, timezone: Intl.DateTimeFormat().resolvedOptions().timeZone });
    const { address } = await upload(`${card.dataset.imports}?${about}`, "");
    for (let offset = 0; offset < file.size; offset += PART) {
      await upload(`${address}/parts?offset=${offset}`, file.slice(offset, offset + PART), (sent) => (bar.value = offset + sent));
    }
    location.assign(address);
  } catch (failure) {
    error.textContent = failure.message;
  }
  bar.hidden = true;
  card.querySelector("[type=file]").value = "";
}

on("change", "[data-imports]", (card, { target }) => send(card, target.files[0]));
on("dragover", "[data-imports]", (card, event) => carriesFiles(event) && event.preventDefault());
on("drop", "[data-imports]", (card, event) => {
  event.preventDefault();
  send(card, event.dataTransfer.files[0]);
});
