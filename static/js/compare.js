// Choosing the photo that each of two viewers shows.

function show(choice) {
  const pane = choice.closest(".pane");
  const picture = pane.querySelector(".viewer img");
  if (picture.getAttribute("src") !== choice.dataset.src) picture.src = choice.dataset.src;
  pane.querySelector(".viewer-caption").textContent = choice.labels[0].textContent.trim();
  choice.closest(".film").scrollLeft = choice.labels[0].offsetLeft - pane.offsetLeft - pane.clientWidth / 3;
}

// A link may name the photo to open with, or both.
const films = document.querySelectorAll(".film");
for (const [pane, id] of location.hash.slice(1).split(",").entries()) {
  films[pane]?.querySelector(`input[value="${CSS.escape(id)}"]`)?.click();
}
document.querySelectorAll(".film input:checked").forEach(show);
document.addEventListener("change", ({ target }) => target.matches(".film input") && show(target));
