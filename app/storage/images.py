"""Original image bytes, in a folder or an S3 bucket."""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID

from obstore.exceptions import BaseError
from obstore.store import LocalStore, from_url

from app.errors import Unavailable


class ImageStore:
    def __init__(self, location: Path | str) -> None:
        self._store = LocalStore(location, mkdir=True) if isinstance(location, Path) else from_url(location)
        self._writers = ThreadPoolExecutor(thread_name_prefix="image-writer")

    def put(self, image_id: UUID, data: bytes) -> str:
        """Returns their SHA-256 once the bytes would survive a power cut."""
        key = _key(image_id)
        with _reporting_failure():
            self._store.put(key, data, use_multipart=False)
            if isinstance(self._store, LocalStore) and (root := self._store.prefix):
                # obstore renames the file into place but leaves it in the page cache.
                for path in (root / key, (root / key).parent, root):
                    _fsync(path)
        return hashlib.sha256(data).hexdigest()

    def start_put(self, image_id: UUID, data: bytes) -> Future[str]:
        return self._writers.submit(self.put, image_id, data)

    def get(self, image_id: UUID) -> bytes:
        with _reporting_failure():
            return bytes(self._store.get(_key(image_id)).bytes())

    def delete(self, image_id: UUID) -> None:
        with _reporting_failure(), suppress(FileNotFoundError):
            self._store.delete(_key(image_id))

    def close(self) -> None:
        self._writers.shutdown()


def _key(image_id: UUID) -> str:
    return f"{image_id.hex[:2]}/{image_id.hex}"


def _fsync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _reporting_failure() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise Unavailable(
            "The image store is full or cannot be reached. Try again, or tell your administrator.",
            code="image_store_unavailable",
        ) from error
