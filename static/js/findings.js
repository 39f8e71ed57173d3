// "The rest are absent", and the count of findings, for templates/cases/findings.html.

const findings = document.getElementById("findings");
const checked = (value) => findings.querySelectorAll(`[value="${value}"]:checked`);

function count() {
  const [present, absent, open] = ["true", "false", ""].map((value) => checked(value).length);
  findings.querySelector("summary .hint").textContent =
    present || absent ? `${present} present, ${absent} absent, ${open} not assessed` : "Not assessed";
}

document.getElementById("rest-absent").addEventListener("click", () => {
  for (const open of checked("")) open.closest(".segments").querySelector("[value=false]").checked = true;
  count();
});
findings.addEventListener("change", count);
count();
