// Choosing the photo, for templates/cases/photo_picker.html. The form itself is sent as any other is.

const image = document.getElementById("image");
const { form } = image;
const isShown = () => !form.closest("dialog:not([open])");
const preview = document.getElementById("preview");
const picture = preview.querySelector("img");
const check = document.getElementById("photo-check");
let photo, latest;

function choose(file) {
  // Cancelling the browser's picker empties the input, so the earlier photo is put back.
  const chosen = new DataTransfer();
  if ((photo = file ?? photo)) chosen.items.add(photo);
  image.files = chosen.files;
  if (!file) return;
  image.dispatchEvent(new Event("input", { bubbles: true }));
  form.querySelector(".form-problems").replaceChildren();

  URL.revokeObjectURL(picture.src);
  picture.hidden = false;
  picture.src = URL.createObjectURL(file);
  preview.querySelector(".viewer-caption").textContent = file.name;
  preview.hidden = false;
  document.getElementById("drop-zone").hidden = true;
  startCheck();
}

const fromTemplate = (id) => document.getElementById(id).content.cloneNode(true);

function startCheck() {
  document.getElementById("same-image")?.replaceChildren();
  check.replaceChildren(fromTemplate("checking"));
  check.dispatchEvent(new Event("photo-chosen"));
}

function showUnchecked(answer = "") {
  check.replaceChildren(fromTemplate("unchecked"));
  const reason = new DOMParser().parseFromString(answer, "text/html").querySelector("[data-problems] p");
  if (reason) check.querySelector(".notice-title + p").textContent = reason.textContent;
}

// Browsers cannot draw HEIC, TIFF or DICOM, so the check sends back a picture that they can.
function showServersPreview() {
  const fallback = check.querySelector("[data-preview]");
  if (!picture.hidden || !fallback || picture.src === fallback.dataset.preview) return;
  picture.src = fallback.dataset.preview;
  picture.hidden = false;
}

picture.addEventListener("error", () => {
  picture.hidden = true;
  showServersPreview();
});

check.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (ctx !== latest) return;
  if (check.querySelector(".spinner")) return showUnchecked(ctx.text);
  showServersPreview();
  document.querySelector("[data-lookup][hx-target='#same-image']")?.dispatchEvent(new Event("look-up"));
});
check.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  latest = ctx;
  ctx.request.body.delete("context_image");
});
check.addEventListener("click", ({ target }) => target.closest("[data-checks-again]") && startCheck());

image.addEventListener("change", () => choose(image.files[0]));
form.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-picks]");
  if (!button) return;
  if (button.dataset.picks === "camera") image.setAttribute("capture", "environment");
  else image.removeAttribute("capture");
  image.click();
});
document.addEventListener("paste", ({ target, clipboardData }) => {
  // A cell copied from a spreadsheet comes with a picture of itself.
  const typing = target.matches("input[type=text], textarea") && clipboardData.types.includes("text/plain");
  if (isShown() && !typing) choose(clipboardData.files[0]);
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!isShown() || !event.dataTransfer.types.includes("Files") || event.target === form.elements.context_image) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") choose(event.dataTransfer.files[0]);
  });
}

// A barcode scanner ends an identifier with Enter, which must not send the case before its findings.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input[type=text]")) event.preventDefault();
});
addEventListener("beforeunload", (event) => {
  if (photo && isShown() && !form.matches(".htmx-request")) event.preventDefault();
});
