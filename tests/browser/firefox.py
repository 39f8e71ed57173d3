"""Just enough WebDriver BiDi to click through a page. Playwright drives only its own build of Firefox."""

import itertools
import json
import re
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PATIENCE_SECONDS = 120
# With no name resolved and no proxy, Firefox's own services reach nobody. The server is named by its number.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0}
FIND = """async (selector, text) => {
  const until = Date.now() + 60000;
  for (; Date.now() < until; await new Promise((wake) => setTimeout(wake, 50))) {
    const found = [...document.querySelectorAll(selector)].find((each) => each.textContent.includes(text));
    if (found && document.readyState === "complete") return found.scrollIntoView({block: "nearest"}), found;
  }
  throw new Error(`No ${selector} holds "${text}".`);
}"""


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.faults, self._loads = socket, itertools.count(), [], 0
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "browsingContext.load"]
        self._send("session.subscribe", events=events, contexts=[self._context])
        self._send(
            "browsingContext.setViewport", context=self._context, viewport={"width": 1440, "height": 900}
        )

    def _receive(self):
        message = json.loads(self._socket.recv(PATIENCE_SECONDS))
        if message.get("method") == "log.entryAdded" and message["params"]["level"] == "error":
            self.faults.append(message["params"]["text"])
        self._loads += message.get("method") == "browsingContext.load"
        return message

    def _send(self, method, **params):
        command = {"id": next(self._ids), "method": method, "params": params}
        self._socket.send(json.dumps(command))
        while (answer := self._receive()).get("id") != command["id"]:
            pass
        assert answer["type"] == "success" and answer["result"].get("type") != "exception", answer
        return answer["result"]

    def _call(self, function, *arguments):
        call = {"functionDeclaration": function, "arguments": arguments, "awaitPromise": True}
        return self._send("script.callFunction", target={"context": self._context}, **call)["result"]

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    @contextmanager
    def loading_a_page(self):
        before = self._loads
        yield
        while self._loads == before:
            self._receive()

    def goto(self, url):
        with self.loading_a_page():
            self._send("browsingContext.navigate", context=self._context, url=url)

    def find(self, selector, text=""):
        """Waits for it."""
        found = self._call(FIND, *({"type": "string", "value": each} for each in (selector, text)))
        return {"sharedId": found["sharedId"]}

    def click(self, selector, text="", at=(0.5, 0.5)):
        """`at` is in shares of the element's width and height."""
        box = self._call("(each) => JSON.stringify(each.getBoundingClientRect())", self.find(selector, text))
        box = json.loads(box["value"])
        point = {"x": round(box["x"] + at[0] * box["width"]), "y": round(box["y"] + at[1] * box["height"])}
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [{"type": "pointerMove", **point}, *presses])

    def type(self, selector, text):
        self.click(selector)
        self._act("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def choose_files(self, selector, paths):
        files = list(map(str, paths))
        self._send("input.setFiles", context=self._context, element=self.find(selector), files=files)


@contextmanager
def firefox_in(profile):
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None, open_timeout=PATIENCE_SECONDS) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
