"""The one way in to the model for requests: bounded, and apart from the threads that serve pages."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from app.errors import Unavailable

Result = TypeVar("Result")


class InferenceGate:
    def __init__(self, *, workers: int, capacity: int) -> None:
        self._workers = ThreadPoolExecutor(workers, thread_name_prefix="inference")
        self._places = threading.BoundedSemaphore(capacity)

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        """First come, first served. Beyond capacity it refuses at once."""
        if not self._places.acquire(blocking=False):
            raise Unavailable("The server is busy with other images. Try again in a moment.", code="busy")
        future = self._workers.submit(work)
        future.add_done_callback(lambda _: self._places.release())
        return future

    async def run(self, work: Callable[[], Result]) -> Result:
        """For `async def` handlers, which hold no thread while they wait."""
        return await asyncio.wrap_future(self.submit(work))

    def close(self) -> None:
        self._workers.shutdown()
