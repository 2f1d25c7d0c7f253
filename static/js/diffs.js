// A diff is never redrawn. Comments are put under their lines from a hidden live list, and colours come on demand.

import { draftsUnder } from "./composer.js";
import { announceContent, on, whenShown } from "./dom.js";
import { toast } from "./toasts.js";

const GUTTER = 96; // px

function put(element, line) {
  let before = line;
  while (before.nextElementSibling?.matches(".line-comment")) before = before.nextElementSibling;
  before.after(element);
  htmx.process(element);
  announceContent(element);
}

const lineAt = (path, side, line) => document.querySelector(`.file-diff[data-path="${CSS.escape(path)}"] .ln[data-${side}="${line}"]`);

function placeComments() {
  const listed = [...document.querySelectorAll("#line-comments > .line-comment")];
  const placed = new Map([...document.querySelectorAll(".lines .line-comment[data-id]")].map((shown) => [shown.dataset.id, shown]));
  for (const comment of listed) {
    const { id, side, line } = comment.dataset;
    if (placed.delete(id)) continue;
    const row = lineAt(comment.dataset.in, side, line);
    if (row) put(comment.cloneNode(true), row);
  }
  placed.forEach((gone) => gone.remove());
}

document.addEventListener("crewroom:content", ({ detail }) => detail.matches("body, #line-comments") && placeComments());

function choose(line) {
  document.querySelector(".ln.is-current")?.classList.remove("is-current");
  line.classList.add("is-current");
}

/** Focuses the comment that is being typed, if there is one, so that it isn't left out of the review. */
function returnToEditor(then) {
  const box = document.querySelector(".lines .is-editing textarea");
  if (!box?.value.trim()) return false;
  box.focus();
  toast(`Add this comment or cancel it, then ${then}.`);
  return true;
}

function edit(line) {
  if (line.matches(".gap")) return;
  const side = line.dataset.new ? "new" : "old";
  if (returnToEditor("comment on another line")) return;
  document.querySelectorAll(".lines .is-editing").forEach((editor) => editor.remove());
  const editor = document.getElementById("line-editor").content.firstElementChild.cloneNode(true);
  const { elements } = editor.querySelector("form");
  [elements.path.value, elements.side.value, elements.line.value] = [line.closest("[data-path]").dataset.path, side, line.dataset[side]];
  elements.body.dataset.draft += `:${elements.path.value}:${side}:${elements.line.value}`;
  choose(line);
  put(editor, line);
  elements.body.focus();
}

on("click", ".ln", (line, event) => event.clientX - line.getBoundingClientRect().left < GUTTER && edit(line));

on("htmx:beforeRequest", "#sending", (_, event) => {
  if (returnToEditor("send the review")) return event.preventDefault();
  const link = document.querySelector("#begun-elsewhere:not([hidden]) a");
  if (!link) return;
  event.preventDefault();
  link.focus();
  toast("Add or cancel the comment that you began, then send the review.");
});

// A draft is named by its branch, the page that it was typed on, and its line.
whenShown("#line-editor", (template) => {
  const [branch, here] = template.content.querySelector("[data-draft]").dataset.draft.split(":");
  for (const name of draftsUnder(`${branch}:`)) {
    const [, page, ...place] = name.match(/^(.*?):(.*):(old|new):(\d+)$/s);
    if (page === here) {
      edit(lineAt(...place));
    } else {
      const notice = document.getElementById("begun-elsewhere");
      [notice.hidden, notice.querySelector("a").href] = [false, page];
    }
  }
});

on("keydown", ".lines", (lines, event) => {
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, Enter: 0 }[event.key];
  if (event.target !== lines || step === undefined || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const rows = [...lines.querySelectorAll(".ln:not(.gap)")];
  const at = rows.findIndex((row) => row.matches(".is-current"));
  const next = rows[at < 0 ? 0 : at + step] ?? rows[at];
  choose(next);
  next.scrollIntoView({ block: "nearest" });
  if (step === 0) edit(next);
}, true);

// The editor is about to go, and the focus with it.
for (const type of ["crewroom:done", "click"]) {
  on(type, type === "click" ? ".lines [data-dismiss]" : ".lines form", (source) => {
    const editor = source.closest(".is-editing");
    source.closest(".lines").focus({ preventScroll: true });
    setTimeout(() => editor.remove()); // once the form's own handlers have run
  }, true);
}

const inView = new IntersectionObserver(async (entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    inView.unobserve(target);
    const response = await fetch(target.dataset.colors, { headers: { "X-Region": "" } });
    const { lines = [] } = response.ok ? await response.json() : {};
    target.querySelectorAll(".ln > code").forEach((code, place) => lines[place] && (code.innerHTML = lines[place]));
  }
}, { root: document.querySelector(".scroll"), rootMargin: "1500px" });

whenShown("[data-colors]", (lines) => inView.observe(lines));
