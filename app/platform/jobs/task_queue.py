"""One Huey queue and its workers, as threads of this process."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from huey import PostgresHuey, SqliteHuey
from huey.consumer import Scheduler
from huey.serializer import JSONSerializer
from sqlalchemy import func, select

from app.platform.clinic import Clinic
from app.platform.logs import describe_without_data

log = logging.getLogger("lesionwise.jobs")
_POLL_SECONDS = 3  # for tasks from the scheduler or another server; `enqueue` wakes a worker at once
_STOP_SECONDS = 15
_POSTGRES_LOCK = int.from_bytes(b"jobs")


@contextmanager
def logging_failure(name: str) -> Iterator[None]:
    """Huey would log the exception's text, which may quote patient data."""
    try:
        yield
    except Exception as error:
        log.error("%s failed\n%s", name, describe_without_data(error))


class TaskQueue:
    """Huey's Consumer would take over the process's signals, so these threads take the tasks instead."""

    def __init__(self, clinic: Clinic, name: str) -> None:
        self.name = name
        self.huey = _open_huey(clinic, name)
        self.stopping = threading.Event()
        self._enqueued = threading.Semaphore(1)  # an earlier run may have left tasks
        self._threads: list[threading.Thread] = []

    def enqueue(self, task: object) -> None:
        self.huey.enqueue(task)
        self._enqueued.release()

    def start_workers(self, count: int) -> None:
        for _ in range(count):
            self.run_in_thread(self._run_next_task)

    def _run_next_task(self) -> None:
        self._enqueued.acquire(timeout=_POLL_SECONDS)
        while not self.stopping.is_set() and (task := self.huey.dequeue()):
            self.huey.execute(task)
            self.huey.ack(task)

    def start_scheduler(self) -> None:
        self.run_in_thread(Scheduler(self.huey, self.stopping, interval=20, periodic=True).loop)

    def run_in_thread(self, step: Callable[[], object]) -> None:
        """Call `step` again and again until the queue is stopped."""

        def until_stopped() -> None:
            while not self.stopping.is_set():
                with logging_failure(self.name):
                    step()

        self._threads.append(threading.Thread(target=until_stopped, name=self.name, daemon=True))
        self._threads[-1].start()

    def stop(self) -> None:
        self.stopping.set()
        self._enqueued.release(len(self._threads))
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
