// Uploads of whole skills, and of single files for a skill or an agent.
import { announceTopics, on } from "./dom.js";
import { carriesFiles, upload } from "./uploads.js";

const ZONES = "[data-skill-upload], [data-file-drop]";
const UNWANTED = /(^|\/)(\.git|node_modules|\.venv)(\/|$)/;
const MOST_BYTES = 50 * 2 ** 20;

/** Each file under a dropped entry, with its path. */
async function filesIn(entry) {
  if (UNWANTED.test(entry.fullPath)) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((resolve, reject) => entry.file(resolve, reject))]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const inner of some) found.push(...(await filesIn(inner)));
  }
  return found;
}

async function sendSkills(zone, files, send) {
  const about = new URLSearchParams({ replace: zone.closest("form").elements.replace.checked });
  const isLone = files.length === 1 && !files[0][0].includes("/");
  if (isLone) about.set("name", files[0][0]);
  const listing = isLone ? "" : `${JSON.stringify(files.map(([path, file]) => [path, file.size]))}\n`;
  location.assign((await send(`${zone.dataset.skillUpload}?${about}`, new Blob([listing, ...files.map(([, file]) => file)]))).address);
}

async function sendEach(zone, files, send) {
  for (const [name, file] of files) {
    await send(`${zone.dataset.fileDrop}?${new URLSearchParams({ name })}`, file).catch((failure) => {
      throw new Error(`${name}: ${failure.message}`);
    });
    announceTopics([zone.dataset.topic]);
  }
}

async function take(zone, gathering) {
  const [bar, error] = [zone.querySelector("progress"), zone.querySelector(".error")];
  if (!bar.hidden) return;
  Object.assign(bar, { hidden: false, value: 0 });
  error.textContent = "";
  const send = async (address, content) => {
    if (content.size > MOST_BYTES) throw new Error("This is over 50 MiB.");
    return upload(address, content, (sent) => (bar.value = sent / content.size));
  };
  try {
    const files = await gathering;
    if (files.length) await (zone.dataset.skillUpload ? sendSkills : sendEach)(zone, files, send);
  } catch (failure) {
    error.textContent = failure.message;
  }
  bar.hidden = true;
  zone.querySelectorAll("[type=file]").forEach((input) => (input.value = ""));
}

const withPaths = (files) => [...files].map((file) => [file.webkitRelativePath || file.name, file]).filter(([path]) => !UNWANTED.test(path));

on("change", ZONES, (zone, { target }) => take(zone, withPaths(target.files)));
on("dragover", ZONES, (zone, event) => carriesFiles(event) && event.preventDefault());
on("drop", ZONES, (zone, event) => {
  event.preventDefault();
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  take(zone, entries.length ? Promise.all(entries.map(filesIn)).then((lists) => lists.flat()) : withPaths(event.dataTransfer.files));
});
