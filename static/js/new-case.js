// Choosing the photo, and the findings' shortcut. The form itself is sent as any other is.

const form = document.getElementById("new-case");
const image = form.elements.image;
const preview = document.getElementById("preview");
const picture = preview.querySelector("img");
const check = document.getElementById("photo-check");

function choose(file) {
  if (!file) return;
  const chosen = new DataTransfer();
  chosen.items.add(file);
  image.files = chosen.files;
  image.dispatchEvent(new Event("input", { bubbles: true }));
  form.querySelector(".form-problems").replaceChildren();

  URL.revokeObjectURL(picture.src);
  picture.hidden = false;
  picture.src = URL.createObjectURL(file);
  preview.querySelector(".viewer-caption").textContent = file.name;
  preview.hidden = false;
  document.getElementById("drop-zone").hidden = true;
  check.replaceChildren(document.getElementById("checking").content.cloneNode(true));
  check.dispatchEvent(new Event("photo-chosen"));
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
  if (ctx.request.signal.aborted) return;
  check.querySelector(".spinner")?.parentElement.remove();
  showServersPreview();
});

// The pickers are separate from the form's own input, so that cancelling one keeps the photo.
for (const picker of document.querySelectorAll("#picker, #camera")) {
  picker.addEventListener("change", () => {
    choose(picker.files[0]);
    picker.value = "";
  });
}
form.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-picks]");
  if (button) document.getElementById(button.dataset.picks).click();
});
document.addEventListener("paste", ({ clipboardData }) => choose(clipboardData.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") choose(event.dataTransfer.files[0]);
  });
}

// Going back restores the form's fields but not its preview.
addEventListener("pageshow", () => preview.hidden && choose(image.files[0]));
