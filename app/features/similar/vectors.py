"""A photo's vector, and a server's copy of an index in memory."""

import threading
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.features.similar.models import LesionVector
from ml.photos.photo import Photo
from ml.serving.assessor import Assessor
from ml.serving.orientation import standard_way_round

_ROWS_AT_A_TIME = 10_000


def vector_of(assessor: Assessor, photo: Photo) -> bytes:
    """The quick encoder's embedding, a byte to a number. Only its direction counts."""
    embedding = assessor.image_model.networks[0].run(standard_way_round(photo.view)).embedding
    return bytes((embedding * (127 / abs(embedding).max())).round().astype(np.int8))


class _Block(NamedTuple):
    numbers: NDArray[np.int64]
    vectors: NDArray[np.int8]
    lengths: NDArray[np.float32]


class Memory:
    """Thread-safe. It knows nothing of withdrawal or access: check what it finds against the database."""

    def __init__(self, index_id: UUID) -> None:
        self._own = LesionVector.index_id == index_id
        self._blocks: list[_Block] = []
        self._reading = threading.Lock()

    def nearest_first(self, session: Session, vector: bytes) -> NDArray[np.int64]:
        """The number of every vector, by cosine."""
        sought = np.frombuffer(vector, np.int8).astype(np.float32)
        if not (blocks := self._caught_up(session)):
            return np.empty(0, np.int64)
        likeness = [np.einsum("nd,d->n", block.vectors, sought) / block.lengths for block in blocks]
        numbers = np.concatenate([block.numbers for block in blocks])
        return numbers[np.argsort(-np.concatenate(likeness))]

    def tidy(self, session: Session) -> None:
        """Reads what is new, and starts afresh if any vector has been deleted, as by an erasure."""
        held = sum(len(block.numbers) for block in self._caught_up(session))
        if held > session.execute(select(func.count()).where(self._own)).scalar_one():
            with self._reading:
                self._blocks = []
            self._caught_up(session)

    def _caught_up(self, session: Session) -> list[_Block]:
        with self._reading:
            last = int(self._blocks[-1].numbers[-1]) if self._blocks else 0
            new = select(LesionVector.number, LesionVector.vector).where(
                self._own, LesionVector.number > last
            )
            in_order = new.order_by(LesionVector.number).execution_options(yield_per=_ROWS_AT_A_TIME)
            for rows in session.connection().execute(in_order).partitions():
                numbers, vectors = zip(*rows, strict=True)
                self._add(np.array(numbers), np.frombuffer(b"".join(vectors), np.int8).reshape(len(rows), -1))
            return list(self._blocks)

    def _add(self, numbers: NDArray[np.int64], vectors: NDArray[np.int8]) -> None:
        if self._blocks and len(self._blocks[-1].numbers) < _ROWS_AT_A_TIME:
            last = self._blocks.pop()
            numbers, vectors = (
                np.concatenate([last.numbers, numbers]),
                np.concatenate([last.vectors, vectors]),
            )
        self._blocks.append(_Block(numbers, vectors, np.linalg.norm(vectors.astype(np.float32), axis=1)))


@lru_cache(maxsize=1)  # that of the model in use
def memory_of(index_id: UUID) -> Memory:
    return Memory(index_id)
