"""A real server in its own process, and a client light enough not to compete with it."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from app.platform.clinic import Clinic
from app.platform.settings import Settings
from benchmarks.credentials import browser_headers, system_headers

LESIONWISE = Path(sys.executable).with_name("lesionwise")
_BOUNDARY = "lesionwise-benchmark-boundary"


class Client:
    def __init__(self, port: int, headers: dict[str, str]) -> None:
        self._connection = HTTPConnection("127.0.0.1", port)
        self._headers = headers

    def send(
        self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> bytes:
        self._connection.request(method, path, body, self._headers | (headers or {}))
        response = self._connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path} gave {response.status}: {answer[:300]!r}")
        return answer

    def upload(self, photo: bytes, case: dict[str, Any] | None = None) -> bytes:
        return self.send_form("/api/v1/cases", photo, {"case": json.dumps(case or {})})

    def send_form(self, path: str, photo: bytes, fields: dict[str, str]) -> bytes:
        part = f"--{_BOUNDARY}\r\nContent-Disposition: form-data; name="
        head = "".join(f'{part}"{name}"\r\n\r\n{text}\r\n' for name, text in fields.items())
        head += f'{part}"image"; filename="lesion.jpg"\r\n\r\n'
        body = b"".join([head.encode(), photo, f"\r\n--{_BOUNDARY}--\r\n".encode()])
        headers = {"Content-Type": f"multipart/form-data; boundary={_BOUNDARY}", "HX-Request": "true"}
        return self.send("POST", path, body, headers)


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    as_system: dict[str, str]
    as_browser: dict[str, str]
    seconds_to_ready: float

    def client(self) -> Client:
        return Client(self.port, self.as_system)

    def browser(self) -> Client:
        return Client(self.port, self.as_browser)


@contextmanager
def running_server(command: Path = LESIONWISE, *, database_url: str = "") -> Iterator[Server]:
    """With default settings, in an empty data folder."""
    with TemporaryDirectory() as folder:
        # Named outright, so that no variable can point a benchmark at a real clinic.
        stores = {"DATA_DIR": folder, "DATABASE_URL": database_url, "IMAGE_STORE_URL": ""}
        environment = os.environ | {f"LESIONWISE_{name}": value for name, value in stores.items()}
        started = time.perf_counter()
        with subprocess.Popen(
            [command, "serve", "--port", "0"],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as process:
            try:
                assert process.stdout
                port = int(re.findall(r":(\d+)", process.stdout.readline())[0])
                Client(port, {}).send("GET", "/health/ready")
                seconds = time.perf_counter() - started
                settings = Settings(
                    data_dir=Path(folder), database_url=database_url or None, image_store_url=None
                )
                with Clinic(settings) as clinic:
                    as_system, as_browser = system_headers(clinic, role="admin"), browser_headers(clinic)
                yield Server(process.pid, port, as_system, as_browser, seconds)
            finally:
                process.terminate()
