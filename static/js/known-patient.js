// Looking a patient up while their identifier is typed. Each [data-lookup] asks the server one question.

const IDENTITY = "[name='patient.identifier'], [name='patient.issuer']";
const known = document.getElementById("known-patient");
const { elements } = known.closest("form");

function lookUp() {
  for (const lookup of document.querySelectorAll("[data-lookup]")) lookup.dispatchEvent(new Event("look-up"));
}

document.addEventListener("input", ({ target }) => {
  // A confirmation holds only for the patient and the details that it was given for.
  if (target.name.startsWith("patient.")) elements.confirmed?.closest("[data-problems]").remove();
  if (!target.matches(IDENTITY)) return;
  // At once, or one patient's lesion and age would stand beside another's identifier.
  known.replaceChildren();
  lookUp();
});

known.addEventListener("click", ({ target }) => {
  const details = target.closest("[data-patient]")?.dataset.patient;
  for (const [name, value] of Object.entries(JSON.parse(details ?? "{}"))) {
    const field = elements[`patient.${name}`];
    if (field.value === String(value)) continue;
    field.value = value;
    field.closest("details")?.setAttribute("open", "");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
});

document.querySelector("[data-opens=filing]")?.addEventListener("click", lookUp);
