// The plan's form: the buttons that set a recall date, and what a discharge must not inherit.

const recall = document.getElementById("recall_on");
const { action, note } = recall.form.elements;

// Counted from today where the clinician is.
function inDays(days) {
  const today = new Date();
  return Date.UTC(today.getFullYear(), today.getMonth(), today.getDate() + days);
}

// A new plan keeps the recall on record, unless its day has come.
if (recall.valueAsNumber <= inDays(0)) recall.value = "";

// A discharge ends the recall, and another plan's details are no reason for it. Both return with another action.
const dropped = new Map();
function followAction() {
  if (action.value === "discharge") {
    const inherited = "needsOwnReason" in note.dataset && note.value === note.defaultValue;
    for (const field of inherited ? [recall, note] : [recall]) {
      dropped.set(field, field.value);
      field.value = "";
    }
  } else {
    for (const [field, value] of dropped) field.value ||= value;
    dropped.clear();
  }
}
recall.form.addEventListener("change", ({ target }) => target.name === "action" && followAction());
followAction();

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-recall-days]");
  if (!button) return;
  recall.valueAsNumber = inDays(Number(button.dataset.recallDays));
  recall.dispatchEvent(new Event("input", { bubbles: true }));
});
