// An import's form checks itself whenever a file or a column changes. The server keeps nothing until it is imported.

// Checking sends the files, which is not worth the wait for more than this.
const MOST_BYTES_CHECKED = 100 * 2 ** 20;
const MAY_HOLD_TABLE = /\.(zip|csv|tsv|xlsx?|ods)$/i;
const form = document.querySelector("form.import");
const preview = document.getElementById("preview");
const checkOnly = form.querySelector("[name=dry_run]");
const table = form.querySelector("[data-table]");
let isChecking = false;
let changedMeanwhile = false;
let pressedMeanwhile = null;

const images = () => [...(form.elements.files?.files ?? [])];
const imagesAreLarge = () => images().reduce((sum, file) => sum + file.size, 0) > MOST_BYTES_CHECKED;
const isSending = () => form.matches(".htmx-request");

function check(start = 0) {
  form.elements.start.value = start;
  const hasTable = table.files.length || (!imagesAreLarge() && images().some((file) => MAY_HOLD_TABLE.test(file.name)));
  changedMeanwhile = isSending();
  if (hasTable && !changedMeanwhile) form.requestSubmit(checkOnly);
}

function onChange({ target }) {
  if (target.name === "hold[]") return;
  // Another table's columns and rows must not be sent with this one.
  if (target === table || (target.type === "file" && !table.files.length)) preview.replaceChildren();
  check();
}

form.addEventListener("change", onChange);
// Choosing the same file again, as after correcting it, is reported as a cancellation.
form.addEventListener("cancel", ({ target }) => target.files?.length && check());
form.addEventListener("click", ({ target }) => {
  const start = target.closest("[data-start]")?.dataset.start;
  if (start) check(start);
  if (isSending() && isChecking) pressedMeanwhile = target.closest(".primary") ?? pressedMeanwhile;
});

form.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  const { body } = ctx.request;
  if (ctx.sourceElement !== form || isSending()) return;
  isChecking = body.has("dry_run");
  if (isChecking && table.files.length && imagesAreLarge()) body.delete("files");
});
// An answer about what has since been changed is dropped, and asked for again.
form.addEventListener("htmx:before:swap", (event) => {
  if (changedMeanwhile && isChecking && event.detail.ctx.sourceElement === form) event.preventDefault();
});

function catchUp() {
  if (isSending()) return;
  if (changedMeanwhile) return check();
  const pressed = pressedMeanwhile;
  pressedMeanwhile = null;
  if (pressed && !form.querySelector("[data-halts], .form-problems > *")) form.requestSubmit(pressed);
}
new MutationObserver(catchUp).observe(form, { attributeFilter: ["class"] });

const progress = form.querySelector("[data-progress]");
if (progress) {
  const idle = [...progress.childNodes];
  setInterval(() => (isSending() ? progress.dispatchEvent(new Event("poll")) : progress.replaceChildren(...idle)), 700);
}
