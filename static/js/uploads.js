import { csrfToken } from "./forms.js";

/** Posts a file, or part of one, as the whole body. Rejects with a message for people. */
export function upload(address, content, onProgress = () => {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch tells no progress
    request.open("POST", address);
    request.responseType = "json";
    for (const header of Object.entries({ "Content-Type": "application/octet-stream", "X-CSRFToken": csrfToken(), "X-Region": "" })) request.setRequestHeader(...header);
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onerror = () => reject(new Error("Crewroom can't be reached. Try again."));
    request.onload = () => (request.status < 300 ? resolve(request.response) : reject(new Error(request.response?.message ?? `The server answered ${request.status}.`)));
    request.send(content);
  });
}

export const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
