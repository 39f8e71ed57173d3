// Fragments that load themselves, and the wipe, overlay and blink views of two aligned photos.

const BLINK_MILLISECONDS = 700;
const lessMotion = matchMedia("(prefers-reduced-motion: reduce)");

function showFailure({ sourceElement }, failed) {
  if (sourceElement.matches(".fragment > [hx-get]")) sourceElement.nextElementSibling.hidden = !failed;
}

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => showFailure(ctx, ctx.response.status >= 400));
document.addEventListener("htmx:error", ({ detail: { ctx, error } }) => {
  if (ctx && error?.name !== "AbortError") showFailure(ctx, true);
});
document.addEventListener("click", ({ target }) => {
  target.closest("[data-failure] button")?.closest(".fragment").firstElementChild.dispatchEvent(new Event("again"));
});

// Each choice gets a fragment of its own, so that a late answer cannot show another lesion's photo.
for (const template of document.querySelectorAll("template[data-baseline]")) {
  const form = template.closest("form");
  let shown = { id: "" };

  function showChosen() {
    const id = new FormData(form).get("lesion.id") ?? "";
    if (id === shown.id) return;
    shown.fragment?.remove();
    shown = { id, fragment: id ? template.content.firstElementChild.cloneNode(true) : null };
    if (!id) return;
    const loader = shown.fragment.firstElementChild;
    loader.setAttribute("hx-get", loader.getAttribute("hx-get").replace("LESION", id));
    template.after(shown.fragment);
    htmx.process(shown.fragment);
  }

  form.addEventListener("change", showChosen);
  new MutationObserver(showChosen).observe(form, { childList: true, subtree: true });
}

function start(view) {
  const find = (selector) => view.querySelector(selector);
  const [slider, play, resizing] = ["[name=share]", "[data-blink=play]", "[data-unresized]"].map(find);
  let blinking = null;
  find(".viewer-stage").append(find(".later-photo"));
  find(".viewer-window").after(find(".aligned-controls"));

  function show(share) {
    view.style.setProperty("--share", share);
    find("[data-names=earlier]").classList.toggle("shown", share === 0);
    find("[data-names=later]").classList.toggle("shown", share === 1);
  }

  const flip = () => show(find("[data-names=later]").matches(".shown") ? 0 : 1);

  function blink(on) {
    clearInterval(blinking);
    blinking = on ? setInterval(() => (view.isConnected ? flip() : blink(false)), BLINK_MILLISECONDS) : null;
    play.textContent = on ? "Pause" : "Play";
  }

  view.addEventListener("input", ({ target }) => {
    if (target.name === "unresized") {
      resizing.setAttribute("transform", target.checked ? resizing.dataset.unresized : "scale(1)");
      return;
    }
    const mode = (view.dataset.mode = find("[name=mode]:checked").value);
    show(mode === "blink" ? 0 : slider.value / 100);
    blink(mode === "blink" && !lessMotion.matches);
  });
  play.addEventListener("click", () => blink(!blinking));
  find("[data-blink=switch]").addEventListener("click", () => {
    blink(false);
    flip();
  });
}

function startAll() {
  for (const photo of document.querySelectorAll(".card-body > .later-photo")) start(photo.closest(".aligned"));
}

startAll();
document.addEventListener("htmx:after:process", startAll);
