"""One Huey queue and its workers, as threads of this process."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from huey import PostgresHuey, SqliteHuey
from huey.consumer import Scheduler, Worker
from huey.serializer import JSONSerializer
from sqlalchemy import func, select

from app.http.failures import describe_without_data
from app.platform.clinic import Clinic

log = logging.getLogger("lesionwise.jobs")
_POLL_SECONDS = 3  # for tasks that another server added; our own wake a worker at once
_STOP_SECONDS = 15
_POSTGRES_LOCK = int.from_bytes(b"jobs")


@contextmanager
def logging_failure(name: str) -> Iterator[None]:
    """Huey would log the exception's text, which may quote patient data."""
    try:
        yield
    except Exception as error:
        log.error("%s failed\n%s", name, describe_without_data(error))


class Lane:
    """Huey's own Consumer takes over the process's signals, so its parts are run here instead."""

    def __init__(self, clinic: Clinic, name: str) -> None:
        self.name = name
        self.huey = _open_huey(clinic, name)
        self.stopping = threading.Event()
        self._added = threading.Semaphore(0)
        self._threads: list[threading.Thread] = []

    def enqueue(self, task: object) -> None:
        self.huey.enqueue(task)
        self._added.release()

    def start_workers(self, count: int) -> None:
        for _ in range(count):
            worker = Worker(self.huey, self.stopping, _POLL_SECONDS, _POLL_SECONDS, backoff=1)
            worker.sleep = lambda: self._added.acquire(timeout=_POLL_SECONDS)
            self.repeat(worker.loop)

    def start_scheduler(self) -> None:
        self.repeat(Scheduler(self.huey, self.stopping, interval=20, periodic=True).loop)

    def repeat(self, turn: Callable[[], object]) -> None:
        def until_stopped() -> None:
            while not self.stopping.is_set():
                with logging_failure(self.name):
                    turn()

        self._threads.append(threading.Thread(target=until_stopped, name=self.name, daemon=True))
        self._threads[-1].start()

    def stop(self) -> None:
        self.stopping.set()
        self._added.release(len(self._threads))
        for thread in self._threads:
            thread.join(_STOP_SECONDS)
        self.huey.storage.close()


def _open_huey(clinic: Clinic, name: str) -> Any:
    options = {"results": False, "serializer": JSONSerializer()}  # the default is pickle
    if clinic.db.is_sqlite:
        return SqliteHuey(name, filename=str(clinic.settings.data_dir / "jobs.db"), cache_mb=1, **options)

    def connect() -> object:
        pooled = clinic.db.engine.raw_connection()
        pooled.detach()
        return pooled.dbapi_connection

    with clinic.db.write() as session:  # two servers must not create Huey's tables together
        session.execute(select(func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
        return PostgresHuey(name, connection=connect, blocking=False, **options)
