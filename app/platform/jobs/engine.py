"""Background work starts and stops with the server: a feature includes one of these in its router."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI
from huey import crontab
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict
from starlette.concurrency import run_in_threadpool

from app.platform.clinic import Clinic
from app.platform.jobs.job import Job
from app.platform.jobs.lane import Lane, logging_failure
from app.platform.jobs.runner import Runner


class JobSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LESIONWISE_", env_ignore_empty=True)

    run_jobs: bool = Field(True, description="False leaves background work to the other servers.")


def in_background(job: Job) -> APIRouter:
    return _while_serving(lambda clinic: Runner(clinic, job))


def periodically(chore: Callable[[Clinic], object], **when: str) -> APIRouter:
    """`when` holds crontab fields, in UTC. Each server schedules the chore, so it must be safe to repeat."""

    def start(clinic: Clinic) -> Lane:
        lane = Lane(clinic, chore.__name__)

        def run() -> None:
            with logging_failure(lane.name):
                chore(clinic)

        lane.huey.periodic_task(crontab(strict=True, **when))(run)
        lane.start_workers(1)
        lane.start_scheduler()
        return lane

    return _while_serving(start)


def _while_serving(start: Callable[[Clinic], Lane | Runner]) -> APIRouter:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        running = start(app.state.clinic) if JobSettings().run_jobs else None
        try:
            yield
        finally:
            if running:
                await run_in_threadpool(running.stop)

    return APIRouter(lifespan=lifespan)
