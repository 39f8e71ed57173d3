"""Installed size, time to ready and memory, of a fresh install without the extras. Linux only."""

import re
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.photos import as_phone_photo, ordinary_photos
from benchmarks.running import running_server
from benchmarks.timing import report


def main() -> None:
    photos = ordinary_photos()
    with TemporaryDirectory() as folder:
        venv.create(folder)
        install: list[str | Path] = [
            "pip",
            "--python",
            Path(folder, "bin", "python"),
            "install",
            "--quiet",
            Path(__file__).parents[1],
        ]
        subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
        size = sum(path.lstat().st_size for path in Path(folder).rglob("*"))
        report("Installed size, MB", size / 1e6, "<= 400", "with every dependency and compiled bytecode")
        with running_server(Path(folder, "bin", "lesionwise")) as server, ThreadPoolExecutor(8) as pool:
            report("Start to ready, seconds", server.seconds_to_ready, "<= 3", "creating the database")
            sent = photos * 3 + [as_phone_photo(photos[0])] * 16
            list(pool.map(lambda photo: server.client().upload(photo), sent))
            kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]
            report("Peak memory, MB", int(kilobytes) * 1024 / 1e6, "<= 500", "8 clients, 600x450 and 12 MP")
