"""The bounded thread pool in which requests run the model, apart from the threads that serve pages."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from app.platform.errors import Unavailable

Result = TypeVar("Result")
_IDLE_SECONDS = 0.25  # longer than the gap between a busy client's uploads


class InferenceGate:
    def __init__(self, *, workers: int, capacity: int) -> None:
        self._workers = ThreadPoolExecutor(workers, thread_name_prefix="inference")
        self._slots = threading.BoundedSemaphore(capacity)
        self._in_flight: set[object] = set()
        self._last_ended = -_IDLE_SECONDS

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        """First come, first served. Raises Unavailable at once when `capacity` are running or waiting."""
        if not self._slots.acquire(blocking=False):
            raise Unavailable("The server is busy with other images. Try again in a moment.", code="busy")
        future = self._workers.submit(work)
        self._in_flight.add(future)
        future.add_done_callback(self._on_done)
        return future

    def _on_done(self, future: object) -> None:
        self._last_ended = time.monotonic()
        self._in_flight.discard(future)
        self._slots.release()

    def wait_until_idle(self, *, at_most: float) -> None:
        """Background work calls this before each image, so that requests come first."""
        deadline = time.monotonic() + at_most
        while time.monotonic() < deadline and (
            self._in_flight or time.monotonic() - self._last_ended < _IDLE_SECONDS
        ):
            time.sleep(0.05)

    async def run(self, work: Callable[[], Result]) -> Result:
        """For `async def` handlers, which hold no thread while they wait."""
        return await asyncio.wrap_future(self.submit(work))

    def close(self) -> None:
        self._workers.shutdown()
