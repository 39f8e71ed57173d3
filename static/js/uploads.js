// Sends photos one at a time, in order. A file is let go only once the server has it, or its owner dismisses it.

const LONGEST_WAIT_SECONDS = 15;
const PATIENCE_MILLISECONDS = 300_000;
const list = document.querySelector("#uploads ul");
const template = document.querySelector("#uploads template");
const input = document.getElementById("files");
let queue = Promise.resolve();

const sleep = (seconds) => new Promise((wake) => setTimeout(wake, seconds * 1000));

export function show(row, state, message) {
  row.dataset.state = state;
  row.querySelector("[data-message]").textContent = message;
}

// Trying again is safe: the server takes the same file only once.
async function send(row, file, destination) {
  for (let tries = 1; ; tries++) {
    const { url, headers, fields = {} } = destination.request();
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...fields, image: file })) body.append(name, value);
    const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
    const response = await fetch(url, { method: "POST", headers, body, signal }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (response?.ok && answer) return destination.sent(row, answer);
    if (answer?.code === "already_placed") return show(row, "noted", answer.detail);
    const passing = !response || [401, 408, 502, 503, 504].includes(response.status);
    if (!passing) return show(row, "refused", `was not added. ${answer?.detail ?? `The server answered ${response.status}.`}`);
    show(row, "sending", `has not arrived yet. ${response?.status === 401 ? "Log in again" : "Keep this page open"}, and it will be sent.`);
    await sleep(Math.min(tries * 2, LONGEST_WAIT_SECONDS));
  }
}

// `destination` is fixed when a photo is chosen, so that a late retry cannot go to another patient.
export function upload(files, destination) {
  for (const file of files) {
    const row = template.content.firstElementChild.cloneNode(true);
    const enqueue = () => {
      show(row, "sending", "");
      queue = queue.then(() => send(row, file, destination));
    };
    row.querySelector("b").textContent = destination.name?.() ?? file.name;
    row.querySelector("[data-again]").addEventListener("click", enqueue);
    row.querySelector("[data-dismiss]").addEventListener("click", () => row.remove());
    row.querySelector("[data-save]").addEventListener("click", ({ currentTarget }) => {
      Object.assign(currentTarget, { href: URL.createObjectURL(file), download: file.name });
    });
    list.append(row);
    enqueue();
  }
}

export function whenChosen(take) {
  document.addEventListener("click", ({ target }) => {
    const source = target.closest("[data-picks]")?.dataset.picks;
    if (!source) return;
    if (source === "camera") input.setAttribute("capture", "environment");
    else input.removeAttribute("capture");
    input.click();
  });
  input.addEventListener("change", () => {
    take([...input.files]);
    input.value = "";
  });
}

export const someHaveNotArrived = () => Boolean(list.querySelector("[data-state=sending], [data-state=refused]"));

addEventListener("beforeunload", (event) => someHaveNotArrived() && event.preventDefault());
