// The review screen's own keys, and a question before a verdict that is half written is left behind.

const verdict = document.getElementById("verdict");
const viewer = document.querySelector(".viewer");
let edited = false;

for (const [tool, key] of Object.entries({ in: "z", fullscreen: "f" })) {
  viewer.querySelector(`[data-tool=${tool}]`).setAttribute("data-shortcut", key);
}
// A shortcut leaves the focus on its button. On the image, the arrows move it and Enter still records.
document.addEventListener("keyup", ({ key, target }) => {
  if (viewer.contains(target) && target.dataset.shortcut === key) viewer.querySelector(".viewer-window").focus();
});

verdict?.addEventListener("input", () => (edited = true));
document.addEventListener("keydown", (event) => {
  if (!verdict || event.repeat || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape" && verdict.contains(event.target)) event.target.blur();
  const enterIsFree = event.target.matches("body, .viewer-window, [type=radio]");
  if (event.key !== "Enter" || !(enterIsFree || event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  verdict.requestSubmit(verdict.querySelector("[type=submit]"));
});

document.addEventListener("click", (event) => {
  if (edited && event.target.closest("[data-leaves]") && !confirm("Your verdict is not recorded. Leave it?")) {
    event.preventDefault();
  }
});
