"""Handing a job's unfinished rows to Huey, and working on each under a lease."""

import threading
import time
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, select, update

from app.platform.clinic import Clinic
from app.platform.jobs.job import WAKEUPS, Job
from app.platform.jobs.task_queue import TaskQueue, logging_failure
from app.platform.storage.tables import now

LEASE = timedelta(seconds=10)  # after a server dies, its rows wait this long
_POLL_SECONDS = 1
_TURN_SECONDS = 2  # then the row goes to the back of the queue, so that a long job delays no short one


class JobRunner:
    def __init__(self, clinic: Clinic, job: Job) -> None:
        self._clinic, self._job, self._table = clinic, job, job.table
        self._queue = TaskQueue(clinic, job.table.__tablename__)
        self._task = self._queue.huey.task(name="work_on")(lambda row_id: self._work_on(UUID(row_id)))
        self._wakeup = threading.Event()
        self._held: set[UUID] = set()
        self._renewed_at = now()
        WAKEUPS.add(self._wakeup)
        self._queue.start_workers(job.workers)
        self._queue.run_in_thread(self._watch)

    def stop(self) -> None:
        WAKEUPS.discard(self._wakeup)
        self._queue.stopping.set()
        self._wakeup.set()
        self._queue.stop()

    def _watch(self) -> None:
        with logging_failure(self._queue.name):
            self._renew_leases()
            self._enqueue_unfinished()
        if self._wakeup.wait(_POLL_SECONDS):
            self._wakeup.clear()

    def _enqueue_unfinished(self) -> None:
        with self._clinic.db.read() as session:
            waiting = session.scalars(select(self._table.id).where(self._is_waiting())).all()
        queued = {task.args[0] for task in self._queue.huey.pending()} if waiting else set()
        for row_id in map(str, waiting):
            if row_id not in queued:
                self._queue.enqueue(self._task.s(row_id))

    def _is_waiting(self) -> ColumnElement[bool]:
        lease = self._table.leased_until
        return self._job.unfinished() & (lease.is_(None) | (lease < now()))

    def _work_on(self, row_id: UUID) -> None:
        """After a failure the lease is left to lapse, which delays the next try."""
        with logging_failure(self._queue.name):
            if not self._lease(now() + LEASE, self._table.id == row_id, self._is_waiting()):
                return
            self._held.add(row_id)
            try:
                self._take_turn(row_id)
            finally:
                self._held.discard(row_id)
            self._lease(None, self._table.id == row_id)
            self._wakeup.set()

    def _take_turn(self, row_id: UUID) -> None:
        ends = time.monotonic() + _TURN_SECONDS
        while self._job.step(self._clinic, row_id):
            if time.monotonic() > ends or self._queue.stopping.is_set():
                return

    def _renew_leases(self) -> None:
        if self._held and now() - self._renewed_at > LEASE / 4:
            self._renewed_at = now()
            still_held = self._table.id.in_(self._held.copy()) & self._table.leased_until.is_not(None)
            self._lease(now() + LEASE, still_held)

    def _lease(self, until: datetime | None, *where: ColumnElement[bool]) -> bool:
        with self._clinic.db.write() as session:
            change = update(self._table).where(*where).values(leased_until=until)
            return session.connection().execute(change).rowcount > 0
