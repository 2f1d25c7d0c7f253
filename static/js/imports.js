// A file to import goes up in parts, each small enough for any proxy.
import { onFiles, upload } from "./uploads.js";

const PART = 2 * 2 ** 20;

onFiles("[data-imports]", async (zone, [file], progress) => {
  const about = new URLSearchParams({ name: file.name, size: file.size });
  const { address } = await upload(`${zone.dataset.imports}?${about}`, "");
  for (let offset = 0; offset < file.size; offset += PART) {
    await upload(`${address}/parts?offset=${offset}`, file.slice(offset, offset + PART), (sent) => progress(offset + sent, file.size));
  }
  location.assign(address);
});
