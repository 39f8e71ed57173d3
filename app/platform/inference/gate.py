"""The one way in to the model for requests: bounded, and apart from the threads that serve pages."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from app.platform.errors import Unavailable

Result = TypeVar("Result")
_LULL_SECONDS = 0.25  # longer than the gap between a busy client's uploads


class InferenceGate:
    def __init__(self, *, workers: int, capacity: int) -> None:
        self._workers = ThreadPoolExecutor(workers, thread_name_prefix="inference")
        self._places = threading.BoundedSemaphore(capacity)
        self._under_way: set[object] = set()
        self._last_ended = -_LULL_SECONDS

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        """First come, first served. Beyond capacity it refuses at once."""
        if not self._places.acquire(blocking=False):
            raise Unavailable("The server is busy with other images. Try again in a moment.", code="busy")
        future = self._workers.submit(work)
        self._under_way.add(future)
        future.add_done_callback(self._ended)
        return future

    def _ended(self, future: object) -> None:
        self._last_ended = time.monotonic()
        self._under_way.discard(future)
        self._places.release()

    def wait_for_lull(self, *, at_most: float) -> None:
        """Background work calls this before each image. It takes no worker and no place from requests."""
        deadline = time.monotonic() + at_most
        while time.monotonic() < deadline and (
            self._under_way or time.monotonic() - self._last_ended < _LULL_SECONDS
        ):
            time.sleep(0.05)

    async def run(self, work: Callable[[], Result]) -> Result:
        """For `async def` handlers, which hold no thread while they wait."""
        return await asyncio.wrap_future(self.submit(work))

    def close(self) -> None:
        self._workers.shutdown()
