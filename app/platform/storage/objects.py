"""Bytes kept under ids, in a folder or an S3 bucket."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from obstore.exceptions import BaseError
from obstore.store import LocalStore

from app.platform.errors import Unavailable
from app.platform.storage.buckets import LONGEST_TRANSFER, open_bucket

SILENCE = timedelta(seconds=30)
_SMALL_BYTES = 2 << 20  # sent in a few seconds on any line, so a long silence means a fault


class ObjectMissing(Unavailable):
    code = "image_missing"


class ObjectStore:
    def __init__(self, location: Path | str) -> None:
        self._folder = location if isinstance(location, Path) else None
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
        self._store, self._store_for_large = (
            LocalStore(location) if isinstance(location, Path) else open_bucket(location, silence=silence)
            for silence in (SILENCE, LONGEST_TRANSFER)
        )

    def put(self, object_id: UUID, data: bytes) -> str:
        """Returns the data's SHA-256, once the data would survive a power cut."""
        key = object_key(object_id)
        with reporting_failure():
            store = self._store_for_large if len(data) > _SMALL_BYTES else self._store
            store.put(key, data, use_multipart=False)
            if self._folder:
                # obstore renames the file into place but leaves it in the page cache.
                for path in (self._folder / key, (self._folder / key).parent, self._folder):
                    sync_to_disk(path)
        return hashlib.sha256(data).hexdigest()

    def get(self, object_id: UUID) -> bytes:
        with reporting_failure():
            try:
                return bytes(self._store.get(object_key(object_id)).bytes())
            except FileNotFoundError as error:
                raise ObjectMissing(
                    "A file is missing from the image store. Tell your administrator."
                ) from error

    def delete(self, object_id: UUID) -> None:
        with reporting_failure(), suppress(FileNotFoundError):
            self._store.delete(object_key(object_id))

    def check(self) -> None:
        """Raise unless the store answers. It lists, since to a `get` a missing bucket is a missing key."""
        with reporting_failure():
            if self._folder:
                self._folder.stat()
            else:
                self._store.list("probe").collect()

    def _delete_half_written(self, object_id: UUID) -> None:
        """In a folder, obstore writes to `name#1` first, and lists no such file."""
        if self._folder:
            for path in self._folder.glob(f"{object_key(object_id)}#*"):
                path.unlink(missing_ok=True)


def object_key(object_id: UUID) -> str:
    return f"{object_id.hex[:2]}/{object_id.hex}"


def sync_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def reporting_failure() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise Unavailable(
            "The image store is full or cannot be reached. Try again, or tell your administrator.",
            code="image_store_unavailable",
        ) from error
