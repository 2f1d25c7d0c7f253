// A schedule's plain controls write its cron, and a cron that they can express is shown through them.

import { on, whenShown } from "./dom.js";

const partsOf = (schedule) => Object.fromEntries([...schedule.querySelectorAll("[data-part]")].map((control) => [control.dataset.part, control]));

function cronFrom({ repeat, weekday, day, time }) {
  if (repeat.value === "hour") return "0 * * * *";
  const [hour, minute] = (time.value || "09:00").split(":").map(Number);
  const days = { day: "* * *", weekday: "* * 1-5", week: `* * ${weekday.value}`, month: `${day.value} * *` };
  return `${minute} ${hour} ${days[repeat.value]}`;
}

function showAsPreset(parts, cron) {
  const [minute, hour, day, , weekday] = cron.split(" ");
  const set = (select, value) => [...select.options].some((option) => option.value === value) && (select.value = value);
  if (/^\d+ \d+ /.test(cron)) parts.time.value = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  set(parts.day, day);
  set(parts.weekday, weekday);
  for (const { value } of parts.repeat.options) {
    parts.repeat.value = value;
    if (value === "cron" || cronFrom(parts) === cron) return;
  }
}

function follow(schedule) {
  const parts = partsOf(schedule);
  if (parts.repeat.value !== "cron") schedule.querySelector("[name=cron]").value = cronFrom(parts);
  for (const field of schedule.querySelectorAll("[data-for]")) field.hidden = !field.dataset.for.split(" ").includes(parts.repeat.value);
  schedule.querySelectorAll(".error").forEach((error) => error.replaceChildren());
  const preview = schedule.querySelector(".schedule-preview");
  htmx.process(preview);
  htmx.trigger(preview, "crewroom:schedule");
}

whenShown("[data-schedule]", (schedule) => {
  const parts = partsOf(schedule);
  if (parts.day.options.length > 1) return;
  parts.day.prepend(...Array.from({ length: 28 }, (_, index) => new Option(`Day ${index + 1}`, index + 1)));
  parts.day.value = "1";
  schedule.querySelector("datalist").append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option("", zone)));
  schedule.querySelector("[name=timezone]").value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
  showAsPreset(parts, schedule.querySelector("[name=cron]").value);
  follow(schedule);
});

on("input", "[data-schedule]", follow);
