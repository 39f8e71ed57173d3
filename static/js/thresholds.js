// Each slider and the number beside it follow each other. Only the number is sent.

for (const slider of document.querySelectorAll("[data-slides]")) {
  const number = document.getElementById(slider.dataset.slides);
  const most = Number(slider.dataset.most);
  // A power above 1 gives the small risks, where the choice matters, most of the track.
  const power = Number(slider.dataset.power);
  const follow = () => {
    slider.value = slider.max * (number.value.replace(",", ".") / most) ** (1 / power);
    slider.ariaValueText = number.value;
  };
  slider.addEventListener("input", () => {
    number.value = slider.ariaValueText = Number((most * (slider.value / slider.max) ** power).toPrecision(3));
  });
  number.addEventListener("input", follow);
  follow();
}

// What is said of missed cancers must never be about other values than those in the form.
const values = document.getElementById("values");
const forget = (id) => document.getElementById(id).replaceChildren(document.getElementById("not-previewed").content.cloneNode(true));
values.addEventListener("input", () => forget("confirmation"));
values.addEventListener("htmx:error", () => forget("preview"));
values.addEventListener("htmx:after:request", ({ detail }) => detail.ctx.response.status >= 400 && forget("preview"));
