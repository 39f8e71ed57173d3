"""Copying objects from one store to another, and verifying each."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from uuid import UUID

from app.platform.errors import Unavailable
from app.platform.storage.objects import ObjectMissing, ObjectStore

ObjectRef = tuple[UUID, str | None]  # an id and, if it is on record, the SHA-256


@dataclass(frozen=True)
class CopyResult:
    id: UUID
    sha256: str | None  # of what the target now holds; None if the source had nothing
    intact: bool  # it exists, and matches any checksum on record


def copy_objects(
    wanted: Iterable[ObjectRef], source: ObjectStore, target: ObjectStore
) -> Iterator[CopyResult]:
    """Skips what the target holds already, so that a second run resumes the first."""

    def copy(item: ObjectRef) -> CopyResult:
        object_id, recorded = item
        held = _sha256(target, object_id)
        if held is None or recorded not in (None, held):
            try:
                held = target.put(object_id, source.get(object_id))
            except ObjectMissing:
                return CopyResult(object_id, held, intact=False)
            if _sha256(target, object_id) != held:
                raise Unavailable(f"The file {object_id} did not read back as it was written.")
        return CopyResult(object_id, held, intact=recorded in (None, held))

    remaining = iter(wanted)
    with ThreadPoolExecutor(4) as pool:
        while some := list(islice(remaining, 200)):
            yield from pool.map(copy, some)


def _sha256(store: ObjectStore, object_id: UUID) -> str | None:
    try:
        return hashlib.sha256(store.get(object_id)).hexdigest()
    except ObjectMissing:
        return None
