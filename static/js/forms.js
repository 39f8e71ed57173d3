// What happens when a request from htmx fails. The page is never replaced, so nothing entered is lost.

const UNREACHABLE = "The server did not answer. What you entered is still here: try again in a moment.";
const token = document.querySelector("meta[name=csrf-token]");
const toast = document.querySelector(".toast");
const loginAgain = document.getElementById("login-again");
const interrupted = [];

const isBackground = (ctx) => ctx.sourceElement.closest("[data-background]");
const formOf = (ctx) => (ctx.sourceElement.matches("form") ? ctx.sourceElement : null);

function clearProblems(form) {
  toast.replaceChildren();
  form?.querySelector(".form-problems")?.replaceChildren();
  form?.querySelectorAll("[aria-invalid]").forEach(clearField);
}

function clearField(control) {
  document.getElementById(control.getAttribute("aria-errormessage"))?.remove();
  control.removeAttribute("aria-invalid");
  control.removeAttribute("aria-errormessage");
}

function markField(form, item) {
  const control = form.querySelector(`[name="${CSS.escape(item.dataset.field)}"]`);
  const field = control?.closest(".field");
  if (!field) return;
  const error = Object.assign(document.createElement("p"), {
    id: `${control.id || control.name}-error`,
    className: "field-error",
    ariaLive: "polite",
    textContent: item.querySelector("span").textContent,
  });
  field.append(error);
  field.closest("details")?.setAttribute("open", "");
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-errormessage", error.id);
  const label = field.querySelector("label, legend");
  if (label) item.querySelector("b").textContent = `${label.textContent.trim()}:`;
}

// A refusal can bring the form up to date with what someone else has saved.
function update(form, values) {
  for (const [name, value] of Object.entries(values)) {
    for (const control of form.querySelectorAll(`[name="${CSS.escape(name)}"]`)) {
      const text = String(value ?? "");
      if (control.matches("[type=checkbox], [type=radio]")) control.checked = control.value === text;
      else control.value = text;
      control.dispatchEvent(new Event("change", { bubbles: true }));
    }
  }
}

function showProblems(ctx, notice) {
  const form = formOf(ctx);
  const place = form?.querySelector(".form-problems") ?? toast;
  place.replaceChildren(notice);
  if (place === toast) return;
  for (const item of notice.querySelectorAll("[data-field]")) markField(form, item);
  update(form, JSON.parse(notice.dataset.updates ?? "{}"));
  place.focus();
}

function showFailure(ctx, text) {
  const notice = document.getElementById("problem").content.firstElementChild.cloneNode(true);
  notice.querySelector("p").textContent = text;
  showProblems(ctx, notice);
}

// A browser refuses to send a file that was saved again or removed after it was chosen.
async function explainFailure(ctx) {
  for (const input of formOf(ctx)?.querySelectorAll("[type=file]") ?? []) {
    for (const file of input.files) {
      try {
        await file.slice(0, 1).arrayBuffer();
      } catch {
        input.value = "";
        input.dispatchEvent(new Event("change", { bubbles: true }));
        return showFailure(ctx, `${file.name} has changed since you chose it. Choose it again to send it as it is now.`);
      }
    }
  }
  showFailure(ctx, UNREACHABLE);
}

function resend({ sourceElement, sourceEvent }) {
  if (sourceElement.matches("form")) sourceElement.requestSubmit(sourceEvent?.submitter);
  else if (sourceEvent) sourceElement.dispatchEvent(new Event(sourceEvent.type));
}

// A refusal carries the current token, which differs from the page's if the browser has dropped its cookies.
function renewToken(fresh) {
  if (!fresh || fresh === token.content) return false;
  token.content = fresh;
  for (const input of document.querySelectorAll("[name=csrf_token]")) input.value = fresh;
  return true;
}

function refused(ctx) {
  const { status, headers } = ctx.response;
  const renewed = renewToken(headers.get("X-CSRF-Token"));
  if (status === 403 && renewed) return setTimeout(resend, 0, ctx);
  if (status === 401 && loginAgain) {
    if (!isBackground(ctx)) interrupted.push(ctx);
    if (!loginAgain.open) loginAgain.showModal();
    return;
  }
  if (isBackground(ctx)) return;
  // Anything but our own notice came from a proxy in front of the server.
  const notice = new DOMParser().parseFromString(ctx.text, "text/html").querySelector("[data-problems]");
  notice ? showProblems(ctx, notice) : showFailure(ctx, UNREACHABLE);
}

document.addEventListener("htmx:config:request", (event) => {
  const { ctx } = event.detail;
  // Not hx-sync, which lets go once the answer is in: the class stays on while the next page loads.
  if (formOf(ctx)?.matches(".htmx-request")) return event.preventDefault();
  ctx.request.headers["X-CSRF-Token"] = token.content;
  if (isBackground(ctx)) ctx.request.headers["X-Background"] = "true";
  else clearProblems(formOf(ctx));
});

document.addEventListener("htmx:after:request", (event) => {
  if (event.detail.ctx.response.status < 400) return;
  event.preventDefault();
  refused(event.detail.ctx);
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => {
  if (ctx && !isBackground(ctx)) explainFailure(ctx);
});

document.addEventListener("input", ({ target }) => {
  clearField(target);
  // Many keyboards have only a decimal comma.
  if (target.inputMode === "decimal" && target.value.includes(",")) target.value = target.value.replace(",", ".");
});
// A page brought back from memory may predate a logout, or show a form still being sent.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
setTimeout(() => toast.querySelector("[data-flash]")?.remove(), 6000);
toast.addEventListener("click", () => toast.replaceChildren());

loginAgain?.addEventListener("cancel", (event) => event.preventDefault());
loginAgain?.addEventListener("logged-in", () => {
  loginAgain.querySelector("[name=password]").value = "";
  loginAgain.close();
  for (const ctx of interrupted.splice(0)) resend(ctx);
});
