// Closing a dialog that shows a new key or link reloads the page: the secret goes, and the new row appears.

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => dialog.querySelector("[data-secret]") && location.reload());
}
