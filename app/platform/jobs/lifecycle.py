"""Starting and stopping a server's background work."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from huey import crontab

from app.platform.clinic import Clinic
from app.platform.jobs.job import Chore, Job
from app.platform.jobs.runner import JobRunner
from app.platform.jobs.task_queue import TaskQueue, logging_failure


@contextmanager
def background_work(clinic: Clinic, *, jobs: Sequence[Job], chores: Sequence[Chore]) -> Iterator[None]:
    with ExitStack() as running:
        if clinic.settings.run_jobs:
            for job in jobs:
                running.callback(JobRunner(clinic, job).stop)
            running.callback(_schedule(clinic, chores).stop)
        yield


def _schedule(clinic: Clinic, chores: Sequence[Chore]) -> TaskQueue:
    def run(chore: Chore) -> None:
        with logging_failure(chore.run.__name__):
            chore.run(clinic)

    queue = TaskQueue(clinic, "chores")
    for chore in chores:
        when = crontab(minute=chore.minute, strict=True)
        queue.huey.periodic_task(when, name=chore.run.__name__)(partial(run, chore))
    queue.start_workers(len(chores))  # so that a long chore delays no other
    queue.start_scheduler()
    return queue
