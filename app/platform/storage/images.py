"""The store of a running clinic's images and bundles.

An object is written before the row that refers to it, so a crash can leave an orphan. Each new object
therefore gets a marker, and a periodic sweep deletes the marked objects that no row refers to.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from uuid import UUID

from app.platform.storage.objects import ObjectStore, reporting_failure


class ImageStore(ObjectStore):
    def __init__(self, location: Path | str, *, owner: str) -> None:
        """Markers are kept under `owner`, the database's identity, so that no other database sweeps them."""
        super().__init__(location)
        self._marks = f"unsettled/{owner}"
        self._writers = ThreadPoolExecutor(thread_name_prefix="image-writer")

    def put(self, object_id: UUID, data: bytes) -> str:
        self.mark(object_id)
        return super().put(object_id, data)

    def start_put(self, object_id: UUID, data: bytes) -> Future[str]:
        return self._writers.submit(self.put, object_id, data)

    def mark(self, object_id: UUID) -> None:
        """Have a later sweep delete this object, unless a row refers to it by then."""
        with reporting_failure():
            self._store.put(f"{self._marks}/{object_id.hex}", b"")

    def marked(self, *, before: datetime) -> Iterator[list[UUID]]:
        with reporting_failure():
            for marks in self._store.list(self._marks, chunk_size=500):
                yield [UUID(Path(mark["path"]).name) for mark in marks if mark["last_modified"] < before]

    def settle(self, object_id: UUID, *, keep: bool) -> None:
        """Remove the marker, and the object too unless it is to be kept."""
        if not keep:
            self.delete(object_id)
        with reporting_failure(), suppress(FileNotFoundError):
            self._delete_half_written(object_id)
            self._store.delete(f"{self._marks}/{object_id.hex}")

    def close(self) -> None:
        self._writers.shutdown()
