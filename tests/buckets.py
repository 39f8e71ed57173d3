"""A real S3 server, SeaweedFS, on loopback and with its telemetry off."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from uuid import uuid4

import httpx2
import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.receivers import eventually

KEYS = {"access_key_id": "test-key", "secret_access_key": "test-secret"}


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on the PATH")


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def only_own_s3(monkeypatch, endpoint):
    """Whatever the machine's own AWS settings, a client can then reach nothing but this loopback address."""
    for name in [name for name in os.environ if name.upper().startswith("AWS_") or "PROXY" in name.upper()]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("LESIONWISE_S3_INSTANCE_CREDENTIALS", raising=False)
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_METADATA_ENDPOINT", endpoint)
    monkeypatch.setenv("AWS_ALLOW_HTTP", "true")


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    """The endpoint of a server that has the bucket `clinics`."""
    weed, folder = program("weed"), tmp_path_factory.mktemp("seaweedfs")
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    credentials = {"accessKey": KEYS["access_key_id"], "secretKey": KEYS["secret_access_key"]}
    identity = {"name": "test", "credentials": [credentials], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = ports | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "dir": folder,
        "master.volumeSizeLimitMB": 64,
        "volume.max": 32,
        "volume.minFreeSpace": "0",
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.config": "s3.json",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
    }
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"

    def takes_objects():
        with suppress(httpx2.TransportError, BaseError, OSError):
            httpx2.post(f"http://127.0.0.1:{ports['filer.port']}/buckets/clinics/", trust_env=False)
            return S3Store("clinics", **KEYS, retry_config={"max_retries": 0}).put("first", b"object" * 1000)

    def has_grown():
        """It makes one volume at once and the rest some seconds later. Meanwhile a write can fail."""
        status = httpx2.get(
            f"http://127.0.0.1:{ports['master.port']}/dir/status", trust_env=False, timeout=60
        ).json()
        layouts = status["Topology"]["Layouts"]
        return any(each["collection"] == "clinics" and len(each["writables"]) > 1 for each in layouts)

    command = [weed, "server", *(f"-{name}={value}" for name, value in options.items())]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}, stdout=log, stderr=log) as server,
    ):
        try:
            with pytest.MonkeyPatch.context() as patch:
                only_own_s3(patch, endpoint)
                eventually(takes_objects, seconds=180)
                eventually(has_grown, seconds=180)
            yield endpoint
        finally:
            server.kill()


@pytest.fixture
def bucket_url(seaweedfs, monkeypatch):
    """An empty prefix, with the environment set to reach it."""
    only_own_s3(monkeypatch, seaweedfs)
    for name, value in KEYS.items():
        monkeypatch.setenv(f"AWS_{name.upper()}", value)
    return f"s3://clinics/{uuid4().hex}"
