// Content comes and goes, so behaviour is attached to the document and not to elements.

export function on(type, selector, handle, options) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  }, options);
}

export function announceContent(root) {
  document.dispatchEvent(new CustomEvent("crewroom:content", { detail: root }));
}

/** Calls back for each match in the page, and again whenever content around it is loaded or refreshed. */
export function whenShown(selector, handle) {
  document.addEventListener("crewroom:content", (event) => event.detail.querySelectorAll(selector).forEach(handle));
}

/** `null` stands for every topic. */
export function announceTopics(topics) {
  document.dispatchEvent(new CustomEvent("crewroom:topics", { detail: topics }));
}

const topicAttributes = [];

export function watchedTopics() {
  const topicsIn = (name) => [...document.querySelectorAll(`[${name}]`)].flatMap((element) => element.getAttribute(name).split(" "));
  return [...new Set(topicAttributes.flatMap(topicsIn))].filter(Boolean).sort();
}

export function whenChanged(attribute, handle) {
  topicAttributes.push(attribute);
  document.addEventListener("crewroom:topics", ({ detail: topics }) => {
    for (const element of document.querySelectorAll(`[${attribute}]`)) {
      if (!topics || element.getAttribute(attribute).split(" ").some((topic) => topics.includes(topic))) handle(element);
    }
  });
}

/** Runs `work` for an element one call at a time. Calls made meanwhile become a single further one. */
export function oneAtATime(work, pauseMilliseconds) {
  const pending = new WeakMap();
  return async (element) => {
    const busy = pending.has(element);
    pending.set(element, true);
    if (busy) return;
    while (pending.get(element) && element.isConnected) {
      pending.set(element, false);
      const started = performance.now();
      let pause = pauseMilliseconds;
      try {
        await work(element);
      } catch {
        pending.set(element, true);
        pause = 3000;
      }
      // The slower the server answers, the less often it is asked.
      await new Promise((resume) => setTimeout(resume, Math.max(pause, performance.now() - started)));
    }
    pending.delete(element);
  };
}

/** Text without letter case or accents, for filtering as one types. */
export function plain(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replaceAll("ı", "i");
}
