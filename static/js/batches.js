// A sheet goes up whole, and the page that maps its columns opens.
import { on } from "./dom.js";
import { carriesFiles, upload } from "./uploads.js";

async function send(zone, file) {
  const [bar, error] = [zone.querySelector("progress"), zone.querySelector(".error")];
  if (!file || !bar.hidden) return;
  Object.assign(bar, { hidden: false, max: file.size || 1, value: 0 });
  error.textContent = "";
  try {
    const { address } = await upload(`${zone.dataset.sheet}?${new URLSearchParams({ name: file.name })}`, file, (sent) => (bar.value = sent));
    location.assign(address);
  } catch (failure) {
    error.textContent = failure.message;
  }
  bar.hidden = true;
  zone.querySelector("[type=file]").value = "";
}

on("change", "[data-sheet]", (zone, { target }) => send(zone, target.files[0]));
on("dragover", "[data-sheet]", (zone, event) => carriesFiles(event) && event.preventDefault());
on("drop", "[data-sheet]", (zone, event) => {
  event.preventDefault();
  send(zone, event.dataTransfer.files[0]);
});
