// The buttons that set a recall date, counted from today where the clinician is.

const field = document.getElementById("recall_on");

function inDays(days) {
  const today = new Date();
  return Date.UTC(today.getFullYear(), today.getMonth(), today.getDate() + days);
}

// A new plan keeps the recall on record, unless its day has come.
if (field.valueAsNumber <= inDays(0)) field.value = "";

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-recall-days]");
  if (!button) return;
  field.valueAsNumber = inDays(Number(button.dataset.recallDays));
  field.dispatchEvent(new Event("input", { bubbles: true }));
});
