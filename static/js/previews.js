// A deliverable's preview runs no script, so this page fits its frame to what it shows.

import { on, whenShown } from "./dom.js";

const observers = new WeakMap();

function fit(frame) {
  const page = frame.contentDocument?.documentElement;
  observers.get(frame)?.disconnect();
  if (!page || frame.contentDocument.URL === "about:blank") return;
  const observer = new ResizeObserver(() => (frame.style.height = `${Math.ceil(page.getBoundingClientRect().height)}px`));
  observers.set(frame, observer);
  observer.observe(page);
}

on("load", "[data-preview]", fit, true);
whenShown("[data-preview]", fit);
