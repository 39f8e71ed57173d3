// The visit's screen. The server draws it; this holds what is selected, and asks for it again after each change.

import { showView, startMap } from "./body-map.js";
import { someHaveNotArrived, upload, whenChosen } from "./uploads.js";

const POLL_SECONDS = { phone: 1.5, otherwise: 8 };
const byId = (id) => document.getElementById(id);
const [screen, map, phoneDialog] = [byId("screen"), byId("map"), byId("phone")];
const selection = { lesion: new URLSearchParams(location.search).get("lesion") };
let asked = false; // the user awaits a redraw, as against a poll
const edited = new WeakSet();
let reveal = null;
let latest;
let timer;

function redraw() {
  asked = true;
  byId("redraw").dispatchEvent(new Event("redraw"));
}

function look() {
  if (!document.hidden && !byId("redraw").matches(".htmx-request")) byId("redraw").dispatchEvent(new Event("redraw"));
  else poll();
}

function poll() {
  clearTimeout(timer);
  timer = setTimeout(look, 1000 * POLL_SECONDS[screen.dataset.phone ? "phone" : "otherwise"]);
}

const unsaved = () => [...screen.querySelectorAll(".visit-lesion form")].filter((form) => edited.has(form));
const mayLeave = (forms) => !forms.length || confirm("What you changed in the open lesion is not saved. Go on without it?");

function select(changes) {
  if ("lesion" in changes && changes.lesion !== selection.lesion && !mayLeave(unsaved())) return;
  Object.assign(selection, changes);
  reveal = changes.moving ? "#map" : changes.lesion ? "[data-shown], #tray" : null;
  redraw();
}

byId("redraw").addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  // A poll keeps the photo that is on show, so that one which arrives does not take its place under the pointer.
  const query = { ...selection, photo: selection.photo ?? screen.dataset.photo, revision: !asked && screen.dataset.revision };
  for (const [name, value] of Object.entries(query)) if (value) ctx.request.body.set(name, value);
  [latest, ctx.wasAsked] = [ctx, asked];
});

byId("redraw").addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (ctx !== latest) return;
  const status = ctx.response?.status;
  if (status === 404) return location.reload();
  byId("offline").hidden = status < 500;
  if (ctx.wasAsked && status === 200) drawnOnRequest();
  if (screen.dataset.phone === "connected") phoneDialog.close();
  poll();
});

function drawnOnRequest() {
  // What a poll brings is not taken as read: signing is refused once, and says that the visit has changed.
  if (byId("version")) byId("version").value = screen.dataset.version;
  const opened = document.querySelector(".pin[aria-pressed=true]");
  if (reveal && opened) showView(opened.closest("svg").dataset.view);
  const shown = reveal && document.querySelector(reveal);
  shown?.scrollIntoView({ block: "nearest" });
  if (reveal === "#signed") shown?.focus();
  [asked, reveal, selection.photo] = [false, null, null];
  if (!byId("map-form").matches(".htmx-request")) document.body.classList.remove("placing");
}

// What the user has opened or been told outlasts a redraw.
htmx.config.morphIgnore.push("open");
htmx.config.morphSkip += ", .form-problems";

document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  const form = ctx.sourceElement;
  if (!form.matches("form") || !form.getAttribute("action").includes("/visits/") || ctx.response?.headers.has("HX-Redirect")) return;
  if (ctx.response?.status < 300) {
    edited.delete(form);
    form.closest("dialog")?.close();
    if (form.id === "phone-form") phoneDialog.showModal();
    if (form.matches("[data-places], [data-plan]")) Object.assign(selection, { lesion: null, moving: null });
    if (form.id === "sign") [selection.amending, selection.lesion, reveal] = [false, null, "#signed"];
  } else if (!form.matches("#sign, #map-form, [data-plan], details form, dialog form")) {
    // The redraw may take this form away, and its message with it.
    document.querySelector(".toast").append(...form.querySelector(".form-problems").children);
  }
  redraw();
});

// A concern that is ticked and not saved must not be passed over by a discharge or a signature.
screen.addEventListener("input", ({ target }) => {
  if (target.form) edited.add(target.form);
  if (target.id === "note") target.toggleAttribute("hx-morph-skip", true); // the server's copy lags behind the typing
});
screen.addEventListener("submit", (event) => {
  const { target } = event;
  const whole = target.id !== "sign" || !someHaveNotArrived() || confirm("A photo has not reached the visit. Sign without it?");
  if (whole && (target.matches("details form") || mayLeave(unsaved().filter((form) => form !== target)))) return;
  event.preventDefault();
  event.stopPropagation();
  document.body.classList.remove("placing");
}, true);
addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault());

function place(fields) {
  // Until the next photo is on show, a click could not be meant for it.
  if (!map.dataset.mode || document.body.matches(".placing")) return;
  document.body.classList.add("placing");
  const inputs = Object.entries(fields).map(([name, value]) => Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  byId("destination").replaceChildren(...inputs);
  byId("map-form").requestSubmit();
}

startMap({
  onPlace: place,
  onPin({ dataset: { lesion }, classList }) {
    const follows = classList.contains("earlier") && (selection.moving ? selection.moving === "case" : map.dataset.mode);
    if (follows) place({ lesion_id: lesion });
    else if (!selection.moving) select({ lesion: lesion === selection.lesion ? null : lesion });
  },
});

screen.addEventListener("click", ({ target }) => {
  const changes = target.closest("[data-select]")?.dataset.select;
  const lesion = target.closest("[data-other-lesion]")?.dataset.otherLesion;
  if (changes) select(JSON.parse(changes));
  else if (lesion && selection.moving === "case") place({ lesion_id: lesion });
  else if (lesion) select({ lesion: lesion === selection.lesion ? null : lesion, moving: null });
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && selection.moving && select({ moving: null }));

// Monitoring needs a recall, and a discharge ends one.
screen.addEventListener("change", ({ target }) => {
  const recall = target.name === "action" && target.form.elements.recall_on;
  if (recall && target.value === "discharge") recall.value = "";
  if (recall && target.value === "monitor") recall.value ||= recall.dataset.usual;
});

function take(files) {
  const fields = { patient_id: screen.dataset.patient };
  const csrf = document.querySelector("meta[name=csrf-token]");
  upload(files, {
    request: () => ({
      url: `/api/v1/visits/${screen.dataset.visit}/photos`,
      headers: { "X-CSRF-Token": csrf.content },
      fields: { ...fields, amend: Boolean(selection.amending) },
    }),
    sent(row) {
      row.remove();
      if (!document.body.matches(".placing")) redraw();
    },
  });
}

whenChosen(take);
document.addEventListener("paste", ({ clipboardData }) => clipboardData.types.includes("text/plain") || take([...clipboardData.files]));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") take([...event.dataTransfer.files]);
  });
}
document.addEventListener("visibilitychange", look);
poll();
