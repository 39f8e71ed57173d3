// Pointing at the body map by mouse, touch or keyboard. The server decides what a point means.

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [STEP, LONG_STEP] = [3, 15];
const sheets = document.getElementById("sheets");
const pointed = document.getElementById("pointed");
const list = document.getElementById("region");

export function showView(view) {
  document.querySelector(`#views [value=${["front", "back"].includes(view) ? "body" : view}]`).checked = true;
}

function regionAt(sheet, { x, y }) {
  const point = Object.assign(sheet.createSVGPoint(), { x, y });
  const figure = [...sheet.querySelectorAll("defs > polygon")].findIndex((outline) => outline.isPointInFill(point));
  const regions = sheet.querySelectorAll("[clip-path]")[figure]?.children ?? [];
  return [...regions].findLast((region) => region.isPointInFill(point));
}

function name(element) {
  const text = element ? element.dataset.name + (element.dataset.opensView ? ": click to enlarge" : "") : "";
  if (pointed.textContent !== text) pointed.textContent = text;
}

// `onPlace` gets the fields that name a place, and `onPin` a pin that is there already.
export function startMap({ onPlace, onPin }) {
  function choose(sheet, region, { x, y }, byKeyboard) {
    const { width, height } = sheet.viewBox.baseVal;
    const closer = region?.dataset.opensView;
    if (closer) {
      showView(closer);
      name(null);
      if (byKeyboard) document.getElementById(`sheet-${closer}`).focus();
    } else if (region) {
      onPlace({ "pin.view": sheet.dataset.view, "pin.x": (x / width).toFixed(4), "pin.y": (y / height).toFixed(4) });
    }
  }

  sheets.addEventListener("pointerover", ({ target }) => name(target.closest("[data-name]")));
  sheets.addEventListener("pointerleave", () => name(null));
  sheets.addEventListener("click", ({ target, clientX, clientY, detail }) => {
    const [pin, sheet] = [target.closest(".pin"), target.closest("svg")];
    // The second half of a double click would put the next photo on the same spot.
    if (!sheet || detail > 1) return;
    if (pin) return onPin(pin);
    const point = new DOMPoint(clientX, clientY).matrixTransform(sheet.getScreenCTM().inverse());
    choose(sheet, target.closest(".region"), point);
  });
  sheets.addEventListener("keydown", (event) => {
    const { target, key, shiftKey, repeat } = event;
    if (!(key in STEPS || key === "Enter" || key === " ")) return;
    event.preventDefault();
    if (target.matches(".pin")) return key in STEPS || repeat || onPin(target);
    const cross = target.querySelector(".crosshair").transform.baseVal.getItem(0);
    const { width, height } = target.viewBox.baseVal;
    const [dx, dy] = (STEPS[key] ?? [0, 0]).map((sign) => sign * (shiftKey ? LONG_STEP : STEP));
    const point = { x: Math.min(Math.max(cross.matrix.e + dx, 0), width), y: Math.min(Math.max(cross.matrix.f + dy, 0), height) };
    cross.setTranslate(point.x, point.y);
    name(regionAt(target, point));
    if (!(key in STEPS || repeat)) choose(target, regionAt(target, point), point, true);
  });
  document.getElementById("use-region").addEventListener("click", () => {
    if (!list.value) return list.focus();
    showView(list.selectedOptions[0].parentElement.label.toLowerCase());
    onPlace({ region: list.value });
    list.value = "";
  });
}
