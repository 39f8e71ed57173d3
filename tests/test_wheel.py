"""The wheel, installed away from the checkout, is the whole product and needs no training library."""

import os
import re
import site
import subprocess
import sys
import venv
from contextlib import contextmanager
from pathlib import Path

import httpx2
from hatchling.builders.wheel import WheelBuilder

from tests.samples import REFERRED, new_case, picture

CHECKOUT = Path(__file__).parents[1]
NOT_FOR_SERVING = ("torch", "torchvision", "timm", "onnx", "sklearn", "scipy", "pandas", "matplotlib")


def install(folder):
    """Dependencies are borrowed from this environment, so that the test needs no network."""
    [wheel] = WheelBuilder(str(CHECKOUT)).build(directory=str(folder), versions=["standard"])
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", "--no-index", "--no-compile", wheel], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    assert {path.name for path in packages.iterdir() if path.suffix != ".dist-info"} == {"app", "ml"}
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    for name in NOT_FOR_SERVING:
        (packages / f"{name}.py").write_text("raise ModuleNotFoundError(__name__)")
    return folder / "bin" / "lesionwise"


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_an_installed_wheel_does_the_main_job(tmp_path):
    lesionwise = install(tmp_path / "env")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    elsewhere = {"cwd": tmp_path, "env": environment, "text": True}

    def output_of(*arguments):
        return subprocess.check_output([lesionwise, *arguments], **elsewhere)

    (tmp_path / "a.jpg").write_bytes(picture())
    assert '"outcome"' in output_of("assess", "a.jpg", "--format", "jsonl")

    with running([lesionwise, "serve", "--port", "0"], **elsewhere) as server:
        url = re.search(r"http://127.0.0.1:\d+", server.stdout.readline())[0]
        assert "first admin" in server.stdout.readline()
        link = server.stdout.readline().strip()
        with httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
            assert client.get("/health/ready").status_code == 200
            page = client.get(link).text
            assets = re.findall(r'"(/static/[^"]+)"', page)
            assert {client.get(asset).status_code for asset in assets} == {200}

            key = output_of("keys", "create", "test", "--role", "reviewer").splitlines()[-1]
            client.headers["Authorization"] = f"Bearer {key}"
            case = new_case(client, REFERRED)
            assert client.get("/api/v1/queue").json() == {"items": [case], "next": None}
            assert client.get(f"/api/v1/cases/{case['id']}/report.pdf").content.startswith(b"%PDF")
