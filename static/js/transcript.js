// A transcript that is shown asks for the events after its last number, and patches its steps in place.

import { announceContent, on, oneAtATime, whenChanged, whenShown } from "./dom.js";
import { patch, toggle } from "./regions.js";
import { askForSteps } from "./socket.js";

async function fetchSteps(transcript, query) {
  const response = await fetch(`${transcript.dataset.src}?${query}`, { headers: { "X-Region": "" } });
  if (response.status >= 500) throw new Error(response.statusText);
  const [first, resume_from, more] = ["X-First", "X-Resume-From", "X-More"].map((name) => response.headers.get(name) ?? "");
  return { html: response.ok ? await response.text() : "", first, resume_from, more };
}

function stepsIn({ html }) {
  const holder = document.createElement("template");
  holder.innerHTML = html;
  return [...holder.content.children];
}

function noteFirst(transcript, first) {
  transcript.dataset.first = first;
  transcript.querySelector("[data-earlier]").hidden = Number(first) <= 1;
}

const catchUp = oneAtATime(async (transcript) => {
  if (!transcript.parentElement.matches(".is-open")) return;
  const from = transcript.dataset.resumeFrom;
  const run = transcript.dataset.transcript.replace("steps:", "");
  const page = (from && (await askForSteps(run, Number(from)))) || (await fetchSteps(transcript, from ? `from=${from}` : ""));
  const following = transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < 24;
  for (const step of stepsIn(page)) {
    const shown = document.getElementById(step.id);
    if (shown) patch(shown, step, "outerHTML");
    else transcript.querySelector(".steps").append(step);
  }
  if (following && transcript.closest(".is-running, .is-waiting")) transcript.scrollTop = transcript.scrollHeight;
  if (!from) noteFirst(transcript, page.first);
  transcript.dataset.resumeFrom = page.resume_from;
  if (page.more) catchUp(transcript);
}, 80);

whenChanged("data-transcript", catchUp);
whenShown("[data-transcript]", catchUp);
whenShown("[data-toggle-run]", (button) => {
  button.ariaExpanded = button.closest(".run-card").matches(".is-open");
});

on("click", "[data-toggle-run]", (button) => {
  const card = button.closest(".run-card");
  toggle(card);
  announceContent(card);
});

on("click", "[data-earlier]", async (button) => {
  const transcript = button.closest("[data-transcript]");
  const page = await fetchSteps(transcript, `before=${transcript.dataset.first}`);
  // A call that began in this earlier part is already shown in its later state.
  transcript.querySelector(".steps").prepend(...stepsIn(page).map((step) => document.getElementById(step.id) ?? step));
  noteFirst(transcript, page.first);
});
