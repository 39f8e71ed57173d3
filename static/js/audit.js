// A day in the search form is the reader's own day; the server is sent the instants that bound it.

function bound(day) {
  const moment = new Date(`${day.value}T00:00`);
  if (day.dataset.sets === "until") moment.setDate(moment.getDate() + 1);
  day.form.elements[day.dataset.sets].value = isNaN(moment) ? "" : moment.toISOString();
}

function showBound(day) {
  const moment = new Date(Date.parse(day.form.elements[day.dataset.sets].value) - (day.dataset.sets === "until"));
  day.valueAsNumber = Date.UTC(moment.getFullYear(), moment.getMonth(), moment.getDate());
}

for (const day of document.querySelectorAll("[data-sets]")) {
  day.addEventListener("input", () => bound(day));
  showBound(day);
}

document.addEventListener("htmx:after:swap", () => {
  history.replaceState(null, "", document.querySelector("[data-address]").dataset.address);
});
