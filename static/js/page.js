// Small behaviours that any page gets from its markup: local times, dialogs, copying, printing and shortcuts.

const UNITS = [["year", 365 * 86400], ["month", 30 * 86400], ["day", 86400], ["hour", 3600], ["minute", 60]];
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const datesAndTimes = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const distances = new Intl.RelativeTimeFormat("en");

function relative(moment) {
  const seconds = (moment - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  return unit ? distances.format(Math.round(seconds / length), unit) : "just now";
}

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[data-format]")) {
    // A bare date belongs to no zone; read as UTC it would be a day early in the Americas.
    const moment = new Date(time.dateTime.includes("T") ? time.dateTime : `${time.dateTime}T00:00`);
    const format = { relative, date: dates.format, datetime: datesAndTimes.format }[time.dataset.format];
    time.textContent = format(moment);
    if (format === relative) time.title = datesAndTimes.format(moment);
  }
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copies);
  const label = button.lastChild;
  const before = (button.dataset.label ??= label.textContent);
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent.trim());
    label.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages served without TLS.
    source.select ? source.select() : getSelection().selectAllChildren(source);
    label.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (label.textContent = before), 2500);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-opens], [data-copies], [data-prints]");
  if (!button) return;
  if (button.dataset.checks) document.getElementById(button.dataset.checks)?.click();
  if (button.dataset.opens) document.getElementById(button.dataset.opens).showModal();
  else if (button.dataset.copies) copy(button);
  else print();
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]")) return;
  const control = document.querySelector(`[data-shortcut="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  control.focus();
  control.click();
});

// Closing a dialog that shows a new key or link reloads the page: the secret goes, and the new row appears.
document.addEventListener("close", ({ target }) => target.querySelector("[data-secret]") && location.reload(), true);

// Reports are written on the server, in the zone that this names.
document.cookie = `lesionwise_zone=${dates.resolvedOptions().timeZone}; path=/; samesite=lax`;
addEventListener("load", () => location.hash === "#print" && document.querySelector("[data-prints]")?.click());

showLocalTimes();
setInterval(showLocalTimes, 60_000);
document.addEventListener("htmx:after:process", showLocalTimes);
