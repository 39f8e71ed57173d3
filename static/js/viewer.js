// Zoom and pan for every ui.viewer, by wheel, pinch, double click, buttons and keys.

const KEY_TOOLS = { "+": "in", "=": "in", "-": "out", 0: "fit" };
const KEY_MOVES = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEY_STEP_PIXELS = 60;
const zooms = new WeakMap();

function followInGroup(leader, { x, y, scale }) {
  for (const other of document.querySelectorAll(".viewer[data-group]")) {
    if (other === leader || other.dataset.group !== leader.dataset.group) continue;
    const zoom = zooms.get(other);
    zoom.zoom(scale, { silent: true });
    requestAnimationFrame(() => zoom.pan(x, y, { silent: true, force: true }));
  }
}

// Fetched, since only a header tells an overlay with nothing on it from one that has not come.
async function loadOverlay(viewer, overlay) {
  const response = await fetch(overlay.dataset.overlay).catch(() => null);
  if (!response?.ok) return overlay.dispatchEvent(new Event("error"));
  viewer.querySelector("[data-if-blank]").hidden = response.headers.get("Blank") !== "true";
  overlay.src = URL.createObjectURL(await response.blob());
}

function toggleOverlay(viewer, button) {
  const overlay = viewer.querySelector("[data-overlay]");
  if (overlay.hidden && !overlay.naturalWidth) loadOverlay(viewer, overlay);
  overlay.hidden = !overlay.hidden;
  viewer.querySelector(".viewer-key").hidden = overlay.hidden;
  button.setAttribute("aria-pressed", !overlay.hidden);
}

function toggleOutlines(viewer, button) {
  const hidden = viewer.querySelector(".viewer-outlines").toggleAttribute("hidden");
  viewer.querySelector(".viewer-legend").hidden = hidden;
  button.setAttribute("aria-pressed", !hidden);
}

function start(viewer) {
  const frame = viewer.querySelector(".viewer-window");
  const stage = viewer.querySelector(".viewer-stage");
  const zoom = Panzoom(stage, { minScale: 1, maxScale: 16, step: 0.4, contain: "outside", cursor: "", touchAction: "pan-y" });
  zooms.set(viewer, zoom);
  const zoomed = () => zoom.getScale() > 1.01;
  const tools = {
    in: () => zoom.zoomIn({ animate: false }),
    out: () => zoom.zoomOut({ animate: false }),
    fit: () => zoom.reset({ animate: false }),
    fullscreen: () => (document.fullscreenElement ? document.exitFullscreen() : viewer.requestFullscreen()),
    overlay: (button) => toggleOverlay(viewer, button),
    outlines: (button) => toggleOutlines(viewer, button),
  };

  viewer.querySelector("[data-tool=fullscreen]").hidden = !document.fullscreenEnabled;
  for (const button of viewer.querySelectorAll("[data-tool]")) {
    button.addEventListener("click", () => tools[button.dataset.tool](button));
  }
  viewer.addEventListener("fullscreenchange", tools.fit);
  viewer.querySelector("img").addEventListener("load", tools.fit);
  viewer.querySelector("[data-overlay]")?.addEventListener("load", () => viewer.querySelector(".viewer-key [role=status]")?.remove());
  viewer.querySelector("[data-overlay]")?.addEventListener("error", ({ target }) => {
    if (!target.hidden) toggleOverlay(viewer, viewer.querySelector("[data-tool=overlay]"));
    Object.assign(viewer.querySelector(".viewer-caption"), { role: "alert", textContent: `${target.alt} did not load.` });
  });
  stage.addEventListener("panzoomchange", ({ detail }) => {
    // A finger scrolls the page until the image is zoomed; then it moves the image.
    zoom.setOptions({ touchAction: zoomed() ? "none" : "pan-y", cursor: zoomed() ? "grab" : "" });
    followInGroup(viewer, detail);
  });
  frame.addEventListener("pointerdown", () => frame.focus({ preventScroll: true, focusVisible: false }), true);
  frame.addEventListener("dblclick", (event) => (zoomed() ? tools.fit() : zoom.zoomToPoint(3, event)));
  frame.addEventListener("wheel", (event) => {
    if (event.ctrlKey || zoomed() || (event.deltaY < 0 && viewer.matches(":focus-within"))) zoom.zoomWithWheel(event);
  });
  frame.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key in KEY_TOOLS) tools[KEY_TOOLS[event.key]]();
    else if (event.key in KEY_MOVES && zoomed()) {
      const [x, y] = KEY_MOVES[event.key].map((sign) => (sign * KEY_STEP_PIXELS) / zoom.getScale());
      zoom.pan(x, y, { relative: true });
    } else return;
    event.preventDefault();
  });
}

function startAll() {
  for (const viewer of document.querySelectorAll(".viewer")) if (!zooms.has(viewer)) start(viewer);
}

startAll();
document.addEventListener("htmx:after:process", startAll);
