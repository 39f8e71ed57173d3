// The review screen's own keys and fields. A verdict that is half written is kept until its tab is closed.

const verdict = document.getElementById("verdict");
const viewer = document.querySelector(".viewer");
const image = viewer?.querySelector(".viewer-window");

for (const [tool, key] of Object.entries({ in: "z", fullscreen: "f" })) {
  viewer?.querySelector(`[data-tool=${tool}]`).setAttribute("data-shortcut", key);
}
// A shortcut leaves the focus on its button. On the image, the arrows move it and Enter still records.
document.addEventListener("keyup", ({ key, target }) => {
  if (viewer?.contains(target) && target.dataset.shortcut === key) image.focus();
});

function showFieldsThatApply() {
  const { decision, diagnosis } = verdict.elements;
  const applies = {
    diagnosis_name: diagnosis.value.startsWith("other"),
    deadline: !["", "discharge", "monitor"].includes(decision.value),
    interval: decision.value === "monitor",
  };
  for (const [id, shown] of Object.entries(applies)) {
    const control = document.getElementById(id);
    control.disabled = control.closest(".field").hidden = !shown;
    if (control.name === "within_days") control.dataset.shortcut = shown ? "w" : "";
  }
}

const written = () => verdict.querySelectorAll("input:not([type=hidden]), select, textarea");
const isHalfWritten = () => sessionStorage.getItem(verdict.dataset.draft) !== null;

function keepDraft() {
  const values = [...written()].map((control) => (control.type === "radio" ? control.checked : control.value));
  sessionStorage.setItem(verdict.dataset.draft, JSON.stringify(values));
}

function restoreDraft() {
  const values = JSON.parse(sessionStorage.getItem(verdict.dataset.draft)) ?? [];
  if (values.length !== written().length) return;
  written().forEach((control, index) => (control[control.type === "radio" ? "checked" : "value"] = values[index]));
}

function onKey(event) {
  const { key, target } = event;
  // Someone who presses an arrow after choosing means to move the photo, not to choose again.
  if (key.startsWith("Arrow") && target.name === "decision") {
    event.preventDefault();
    image?.dispatchEvent(new KeyboardEvent("keydown", { key }));
  }
  if (event.repeat || document.querySelector("dialog[open]")) return;
  if (key === "Escape" && verdict.contains(target)) target.blur();
  const enterIsFree = target.matches("body, .viewer-window, [type=radio]");
  if (key !== "Enter" || !(enterIsFree || event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  verdict.requestSubmit(verdict.querySelector("[type=submit]"));
}

function insertPhrase(phrase) {
  const { note } = verdict.elements;
  const gap = /\S$/.test(note.value.slice(0, note.selectionStart)) ? " " : "";
  note.setRangeText(gap + phrase, note.selectionStart, note.selectionEnd, "end");
  note.dispatchEvent(new Event("input", { bubbles: true }));
  note.focus();
}

function onClick(event) {
  const phrase = event.target.closest("[data-phrase]");
  if (phrase) insertPhrase(phrase.dataset.phrase);
  const leaves = event.target.closest("[data-leaves], a[href]:not([href^='#'], [target], [data-keeps-draft])");
  if (leaves && isHalfWritten() && !confirm("Your verdict is not recorded. Leave it?")) event.preventDefault();
}

if (verdict) {
  restoreDraft();
  showFieldsThatApply();
  verdict.addEventListener("input", () => (showFieldsThatApply(), keepDraft()));
  verdict.addEventListener("htmx:after:request", ({ detail }) => {
    if (detail.ctx.response.status < 400) sessionStorage.removeItem(verdict.dataset.draft);
  });
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick);
  document.addEventListener("phrases-saved", () => document.getElementById("edit-phrases").close());
}
