"""Runs the Dockerfile's own steps without a container engine, then uses what they built. Needs root.

The image's folders are moved under a temporary one, the server listens on a free loopback port, and the
Python that runs this stands in for the base image's.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

CHECKOUT = Path(__file__).parents[1]
MAX_MEGABYTES = 500


@dataclass
class Stage:
    env: dict[str, str]
    workdir: str = "/"
    user: tuple[int, ...] = (0, 0)
    commands: dict[str, list[str]] = field(default_factory=dict)

    def start(self, command: list[str], **options) -> subprocess.Popen:
        user, group = self.user
        return subprocess.Popen(
            command, cwd=self.workdir, env=self.env, user=user, group=group, extra_groups=[], **options
        )

    def output(self, *command: str) -> str:
        with self.start(list(command), stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read()
        assert process.returncode == 0, f"{command} failed: {output}"
        return output


def copy_context(to: Path) -> None:
    everything, *rules = re.findall(r"^[^#\n]+", (CHECKOUT / ".dockerignore").read_text(), re.MULTILINE)
    assert everything == "*"
    for rule in rules:
        if rule.startswith("!"):
            for path in CHECKOUT.glob(rule[1:]):
                (shutil.copytree if path.is_dir() else shutil.copy)(path, to / path.name)
        else:
            for path in list(to.glob(rule)):
                shutil.rmtree(path)


def build(root: Path, port: int) -> Stage:
    text = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", " ")
    text = re.sub(r"(?<=[ =])/(src|opt|data|backups)\b", rf"{root}/\1", text)
    text = text.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1")
    (root / "bin").mkdir()
    (root / "bin" / "python").symlink_to(sys.executable)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LESIONWISE_")}
    for instruction, rest in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
        print(instruction, rest[:100], flush=True)
        match instruction:
            case "FROM":
                stage = Stage(inherited | {"PATH": f"{root}/bin:/usr/bin:/bin"})
                # Only what a later stage copies outlives an earlier one.
                (earlier := root / "earlier").mkdir(exist_ok=True)
                for built in (*root.glob("src"), *root.glob("opt")):
                    built.rename(earlier / built.name)
            case "WORKDIR":
                Path(rest).mkdir(exist_ok=True)
                stage.workdir = rest
            case "COPY" if rest == ". .":
                copy_context(Path(stage.workdir))
            case "COPY" if rest.startswith("--from="):
                _, source, target = rest.split()
                os.renames(earlier / Path(source).relative_to(root), target)
            case "RUN":
                stage.output("sh", "-c", rest)
            case "ENV":
                stage.env |= (
                    pair.split("=", 1) for pair in shlex.split(Template(rest).substitute(stage.env))
                )
            case "USER":
                stage.user = tuple(map(int, rest.split(":")))
            case "HEALTHCHECK" | "ENTRYPOINT" | "CMD":
                stage.commands[instruction] = json.loads(rest[rest.index("[") :])
            case "VOLUME" | "EXPOSE":
                pass
            case _:
                sys.exit(f"{instruction} {rest} is not understood here.")
    return stage


def use(image: Stage, root: Path, port: int) -> None:
    def is_healthy() -> bool:
        return image.start(image.commands["HEALTHCHECK"], stderr=subprocess.DEVNULL).wait() == 0

    lesionwise = image.commands["ENTRYPOINT"]
    assert image.user[0] != 0 and not is_healthy()
    server = image.start(lesionwise + image.commands["CMD"], stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 120
        while not is_healthy():
            assert server.poll() is None and time.monotonic() < deadline, "It never became healthy."
            time.sleep(0.5)
        key = image.output(*lesionwise, "keys", "create", "ci", "--role", "admin").split()[-1]
        image.output(
            "python", "-c", "from PIL import Image; Image.effect_noise((600, 450), 40).save('a.png')"
        )
        curl = ["curl", "--silent", "--fail-with-body", "--noproxy", "*", "--oauth2-bearer", key]
        case = json.loads(image.output(*curl, "-F", "image=@a.png", f"http://127.0.0.1:{port}/api/v1/cases"))
        report = f"http://127.0.0.1:{port}/api/v1/cases/{case['id']}/report.pdf"
        image.output(*curl, "--output", "report.pdf", report)
        print(image.output(*lesionwise, "backup", f"{root}/backups/first"), end="")
    finally:
        server.terminate()
        stopped = server.wait(60)
    assert stopped == 0
    megabytes = int(image.output("du", "-sm", f"{root}/opt").split()[0])
    print(f"The Dockerfile's steps work. Installed: {megabytes} MB.")
    assert megabytes < MAX_MEGABYTES and not list(root.glob("opt/*/lib/*/site-packages/torch"))


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free_port = probe.getsockname()[1]
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        use(build(Path(folder), free_port), Path(folder), free_port)
