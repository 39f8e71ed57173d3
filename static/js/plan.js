// The buttons that set a recall date, counted from today where the clinician is.

const field = document.getElementById("recall_on");

function inDays(days) {
  const today = new Date();
  return Date.UTC(today.getFullYear(), today.getMonth(), today.getDate() + days);
}

// A new plan keeps the recall on record, unless its day has come.
if (field.valueAsNumber <= inDays(0)) field.value = "";

// A discharge ends the recall. It returns if another action is chosen after all.
let dropped = "";
field.form.addEventListener("change", ({ target }) => {
  if (target.name !== "action") return;
  if (target.value === "discharge") [dropped, field.value] = [field.value, ""];
  else if (dropped) [dropped, field.value] = ["", field.value || dropped];
});
if (field.form.elements.action.value === "discharge") [dropped, field.value] = [field.value, ""];

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-recall-days]");
  if (!button) return;
  field.valueAsNumber = inDays(Number(button.dataset.recallDays));
  field.dispatchEvent(new Event("input", { bubbles: true }));
});
