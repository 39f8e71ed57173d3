"""A running clinic's images and other files. Each is marked until a row is known to name it."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from uuid import UUID

from app.platform.storage.objects import ObjectStore, reporting_failure


class ImageStore(ObjectStore):
    def __init__(self, location: Path | str, *, owner: str) -> None:
        """`owner` is the database's identity, so that no other database ever judges these marks."""
        super().__init__(location)
        self._marks = f"unsettled/{owner}"
        self._writers = ThreadPoolExecutor(thread_name_prefix="image-writer")

    def put(self, object_id: UUID, data: bytes) -> str:
        self.mark(object_id)
        return super().put(object_id, data)

    def start_put(self, object_id: UUID, data: bytes) -> Future[str]:
        return self._writers.submit(self.put, object_id, data)

    def mark(self, object_id: UUID) -> None:
        """The sweep will delete this object unless a row names it by then."""
        with reporting_failure():
            self._store.put(f"{self._marks}/{object_id.hex}", b"")

    def marked(self, *, before: datetime) -> Iterator[list[UUID]]:
        with reporting_failure():
            for marks in self._store.list(self._marks, chunk_size=500):
                yield [UUID(Path(mark["path"]).name) for mark in marks if mark["last_modified"] < before]

    def settle(self, object_id: UUID, *, keep: bool) -> None:
        if not keep:
            self.delete(object_id)
        with reporting_failure(), suppress(FileNotFoundError):
            self._delete_half_written(object_id)
            self._store.delete(f"{self._marks}/{object_id.hex}")

    def close(self) -> None:
        self._writers.shutdown()
