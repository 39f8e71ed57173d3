"""Runs the programs in this folder."""

import atexit
import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
INSTALLED = bool(shutil.which("node")) and (FOLDER / "node_modules").is_dir()
needs_node = pytest.mark.skipif(not INSTALLED, reason="needs Node.js, and: npm ci --prefix tests/node")


@cache
def started(*arguments):
    """One process for all of a worker's tests. It ends when its input does."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    process = subprocess.Popen(["node", *arguments], cwd=FOLDER, **pipes)
    atexit.register(process.communicate)
    return process


def ask(question, *arguments):
    process = started(*arguments)
    print(json.dumps(question), file=process.stdin)
    return json.loads(process.stdout.readline())
