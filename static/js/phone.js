// The phone's page. Its token leaves the address at once, and is kept for this tab alone.

import { show, upload, whenChosen } from "./uploads.js";

const RETRY_MILLISECONDS = 3000;
const byId = (id) => document.getElementById(id);
const token = () => sessionStorage.getItem("phone-token") ?? "";
let count = 0;
let timer;

function showOnly(id) {
  for (const each of ["connecting", "ready", "ended"]) byId(each).hidden = each !== id;
}

// Asked again every little while, so that a link that has ended says so before the next photo is taken.
async function connect() {
  clearTimeout(timer);
  if (location.hash) sessionStorage.setItem("phone-token", location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  const response = await fetch("/api/v1/phone", { method: "POST", headers: { "Phone-Token": token() } }).catch(() => null);
  if (response?.status === 403) return showOnly("ended");
  timer = setTimeout(connect, RETRY_MILLISECONDS);
  if (!response?.ok) return;
  const { code, seconds_left } = await response.json();
  byId("code").textContent = code;
  byId("left").textContent = `This page works for ${Math.ceil(seconds_left / 60)} more min.`;
  showOnly("ready");
}

whenChosen((files) => {
  const headers = { "Phone-Token": token() };
  upload(files, {
    name: () => `Photo ${++count}`,
    request: () => ({ url: "/api/v1/phone/photos", headers }),
    sent(row, { retake_reasons }) {
      const advice = retake_reasons.map(({ message }) => message).join(" ");
      if (advice) show(row, "noted", `arrived, but will do only as an overview or close-up. ${advice}`);
      else show(row, "sent", "arrived.");
    },
  });
});
addEventListener("hashchange", connect);
connect();
