"""`lesionwise serve` in a process of its own, and clinicians who keep it busy."""

import hashlib
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from uuid import UUID, uuid4

import httpx2
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from app.chart.loading import FACTS
from app.chart.models import Case
from tests.receivers import eventually
from tests.samples import picture, post_case

LESIONWISE = Path(sys.executable).with_name("lesionwise")
METRICS_TOKEN = "a-token-for-the-scraper"


class Server:
    def __init__(self, settings, *, under=(), **variables):
        values = settings.model_dump(exclude_unset=True, exclude_none=True) | variables
        values["metrics_token"] = METRICS_TOKEN
        environment = os.environ | {
            f"LESIONWISE_{name.upper()}": str(value) for name, value in values.items()
        }
        self.process = subprocess.Popen(
            [*under, LESIONWISE, "serve", "--port", "0"],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.log = []
        self._reader = threading.Thread(target=self.log.extend, args=[self.process.stderr])
        self._reader.start()

    @cached_property
    def url(self):
        """Waits until it listens."""
        address = re.search(r"http://127.0.0.1:\d+", self.process.stdout.readline())
        assert address, (self.wait(), self.log)
        return address[0]

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx2.Client(base_url=self.url, headers=headers, timeout=180, trust_env=False)

    def send(self, signal_number):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal_number)

    def wait(self):
        status = self.process.wait(120)
        self._reader.join()
        return status

    def stop(self):
        self.send(signal.SIGTERM)
        return self.wait()

    def kill(self):
        self.send(signal.SIGKILL)
        self.wait()

    def close(self):
        self.kill()
        self.process.stdout.close()
        self.process.stderr.close()


def upload(client, name):
    """The same name is the same request, with an image of its own."""
    case = {"external_id": name, "patient": {"identifier": name[0]}}
    return post_case(client, case, image_of(name), headers={"Idempotency-Key": name})


def image_of(name):
    return picture() + name.encode()


class Load:
    """What each upload was answered: a response, or None if the connection failed."""

    def __init__(self):
        self.answers = {}

    @property
    def saved(self):
        return {name for name, answer in list(self.answers.items()) if answer and answer.status_code == 201}

    def wait_for(self, more):
        target = len(self.saved) + more
        eventually(lambda: len(self.saved) >= target, seconds=180)


@contextmanager
def uploading(server, key, *, uploaders, each=None):
    """Until the block ends or, with `each`, until all have sent that many."""
    load, ending = Load(), threading.Event()

    def keep_uploading():
        with server.client(key) as client:
            for _ in count() if each is None else range(each):
                name, answer = uuid4().hex, None
                with suppress(httpx2.TransportError):
                    answer = upload(client, name)
                load.answers[name] = answer
                refused = answer is None or answer.status_code != 201
                if each is None and ending.wait(0.3 if refused else 0):
                    return

    assert server.url
    with ThreadPoolExecutor(uploaders) as pool:
        running = [pool.submit(keep_uploading) for _ in range(uploaders)]
        try:
            yield load
        finally:
            ending.set()
        for uploader in running:
            uploader.result()


def whole_cases(clinic):
    """The name of every stored case, each checked to have its assessment and its very image."""
    with clinic.db.read() as session:
        cases = session.scalars(select(Case).options(*map(selectinload, FACTS))).all()
        for case in cases:
            [image], [_] = case.images, case.assessments
            assert clinic.images.get(image.id) == image_of(case.external_id)
            assert image.sha256 == hashlib.sha256(image_of(case.external_id)).hexdigest()
        return sorted(case.external_id for case in cases)


def stored_files(clinic):
    return {UUID(path.name[:32]) for path in clinic.settings.image_store.glob("??/*")}


def start_upload(server, key, *, declares):
    """A connection on which the headers of an upload, and none of its body, have been sent."""
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=120)
    headers = {
        "Authorization": f"Bearer {key}",
        "Content-Type": "multipart/form-data; boundary=b",
        "Content-Length": str(declares),
    }
    connection.request("POST", "/api/v1/cases", headers=headers)
    return connection


def metric(server, name):
    with server.client(METRICS_TOKEN) as client:
        return float(re.search(rf"^{re.escape(name)} (.+)$", client.get("/metrics").text, re.MULTILINE)[1])
