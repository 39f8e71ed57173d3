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

LESIONWISE = Path(sys.executable).with_name("lesionwise")
_BOUNDARY = "lesionwise-benchmark-boundary"


class Client:
    def __init__(self, port: int, key: str) -> None:
        self._connection = HTTPConnection("127.0.0.1", port)
        self._headers = {"Authorization": f"Bearer {key}"}

    def send(self, method: str, path: str, body: bytes | None = None, content_type: str = "") -> bytes:
        self._connection.request(method, path, body, self._headers | {"Content-Type": content_type})
        response = self._connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path} gave {response.status}: {answer[:300]!r}")
        return answer

    def upload(self, photo: bytes, case: dict[str, Any] | None = None, path: str = "/api/v1/cases") -> bytes:
        part = f"--{_BOUNDARY}\r\nContent-Disposition: form-data; name="
        head = f'{part}"case"\r\n\r\n{json.dumps(case or {})}\r\n{part}"image"; filename="lesion.jpg"\r\n\r\n'
        body = b"".join([head.encode(), photo, f"\r\n--{_BOUNDARY}--\r\n".encode()])
        return self.send("POST", path, body, f"multipart/form-data; boundary={_BOUNDARY}")


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    key: str
    seconds_to_ready: float

    def client(self) -> Client:
        return Client(self.port, self.key)


@contextmanager
def running_server(command: Path = LESIONWISE) -> Iterator[Server]:
    """With default settings, in an empty data folder."""
    with TemporaryDirectory() as folder:
        environment = os.environ | {"LESIONWISE_DATA_DIR": folder}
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
                Client(port, "").send("GET", "/health/ready")
                seconds = time.perf_counter() - started
                created = subprocess.check_output(
                    [command, "keys", "create", "benchmark", "--role", "admin"], env=environment, text=True
                )
                yield Server(process.pid, port, created.split()[-1], seconds)
            finally:
                process.terminate()
