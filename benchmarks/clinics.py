"""Throwaway clinics on each database, and one day's work in them, done through the API."""

import json
import os
import random
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import psycopg
from fastapi.testclient import TestClient
from httpx2 import Response
from sqlalchemy import make_url

from app.platform.clinic import Clinic
from app.platform.settings import Settings
from app.platform.storage.tables import now
from app.server import create_app
from benchmarks.credentials import browser_headers, system_headers
from benchmarks.photos import ordinary_photos
from benchmarks.timing import seconds

CASES_A_DAY = 100
_POSTGRES_URL = os.environ.get("LESIONWISE_TEST_POSTGRES_URL", "")
DATABASES = ("SQLite", "Postgres") if _POSTGRES_URL else ("SQLite",)


class Caller:
    """Calls routes through the whole application, in this process. Any refusal ends the benchmark."""

    def __init__(self, client: TestClient) -> None:
        self.client = client

    def send(self, method: str, path: str, **options: Any) -> Response:
        response = self.client.request(method, path, **options)
        if not response.is_success:
            raise RuntimeError(f"{method} {path} gave {response.status_code}: {response.text[:500]}")
        return response

    def post(self, path: str, **body: Any) -> Any:
        return self.send("POST", f"/api/v1{path}", json=body).json()

    def upload(self, image: bytes, **case: Any) -> Any:
        files = {"image": ("lesion", image)}
        return self.send("POST", "/api/v1/cases", files=files, data={"case": json.dumps(case)}).json()

    def uploading_during(self, work: Callable[[], object]) -> tuple[float, float]:
        """The seconds that `work` takes, and those of the slowest of the uploads sent in turn meanwhile."""
        photo = ordinary_photos()[0]
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(seconds, work)
            uploads = [seconds(self.upload, photo) for _ in iter(running.done, True)]
        return running.result(), max(uploads, default=0)


class Practice:
    """A clinic with the people and systems that use it."""

    def __init__(self, clinic: Clinic) -> None:
        self.clinic = clinic
        app = create_app(clinic)
        self.system = Caller(TestClient(app, headers=system_headers(clinic, role="admin")))
        without_cases = system_headers(clinic, role="clinician", own_cases_only=True)
        self.newcomer = Caller(TestClient(app, headers=without_cases))
        self.browser = Caller(TestClient(app, headers=browser_headers(clinic)))


@contextmanager
def empty_practice(database: str) -> Iterator[Practice]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="lesionwise-")))
        url = stack.enter_context(postgres_schema()) if database == "Postgres" else None
        # Named outright, so that no variable can point a benchmark at a real clinic.
        settings = Settings(data_dir=folder, database_url=url, image_store_url=None)
        yield Practice(stack.enter_context(Clinic(settings)))


@contextmanager
def postgres_schema() -> Iterator[str]:
    schema = f"benchmark_{uuid4().hex}"
    with psycopg.connect(_POSTGRES_URL, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        try:
            url = make_url(_POSTGRES_URL).update_query_dict({"options": f"-csearch_path={schema}"})
            yield url.render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")


def work_one_day(caller: Caller) -> None:
    """Patients with one or two lesions, return visits and quick cases; about one in ten is left open."""
    photos, chance, case = ordinary_photos(), random.Random(0), None
    for number in range(CASES_A_DAY):
        entered: dict[str, Any] = {"external_id": f"visit-{number}"}
        if case and number % 10 == 5:
            entered["lesion"] = {"id": case["lesion"]["id"]}
        elif number % 10 != 9:
            entered["patient"] = {"identifier": f"mrn-{number * 2 // 3:02}", "age": chance.randrange(20, 90)}
        case = caller.upload(photos[number % len(photos)], **entered)
        if number % 10 != 3:
            _see_through(caller, case, chance)


def _see_through(caller: Caller, case: Any, chance: random.Random) -> None:
    path = f"/cases/{case['id']}"
    biopsy = case["assessment"]["outcome"] == "suspicious" and chance.random() < 0.6
    if case["status"] == "awaiting_review":
        caller.post(f"{path}/verdicts", decision="biopsy" if biopsy else "discharge")
        if chance.random() < 0.1:
            return
    if biopsy:
        caller.post(f"{path}/plans", action="biopsy")
        if chance.random() < 0.9:
            caller.post(f"{path}/histology", diagnosis=chance.choice(["nv", "bkl", "bcc", "mel"]))
            if chance.random() < 0.9:
                caller.post(f"{path}/plans", action="discharge", note="Seen in clinic.")
    elif chance.random() < 0.05:
        caller.post(f"{path}/plans", action="monitor", recall_on=f"{now() + timedelta(days=30):%Y-%m-%d}")
    else:
        caller.post(f"{path}/plans", action="discharge", note="Seen in clinic.")
