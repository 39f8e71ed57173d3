// The buttons that set a recall date, counted from today where the clinician is.

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-recall-days]");
  if (!button) return;
  const today = new Date();
  const field = button.form.elements.recall_on;
  field.valueAsNumber = Date.UTC(today.getFullYear(), today.getMonth(), today.getDate() + Number(button.dataset.recallDays));
  field.dispatchEvent(new Event("input", { bubbles: true }));
});
