"""A double click or a retry, even a concurrent one, makes one case."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from sqlalchemy import bindparam, select
from sqlalchemy.exc import IntegrityError

from app.access.accounts.actor import Actor
from app.chart.models import Case
from app.chart.reading import read_case
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import NewCase
from app.platform.clinic import Clinic
from app.platform.errors import Invalid

_EARLIER = select(Case.id, Case.request_sha256).filter_by(
    idempotency_key=bindparam("key"), created_by_id=bindparam("actor_id")
)


@dataclass(frozen=True)
class ByContent:
    """In place of a key: the same content under the same label is a retry, and any other is a new case."""

    label: str


@dataclass(frozen=True)
class Attempt:
    key: str
    request_sha256: str

    @classmethod
    def of(cls, key: str | ByContent, images: bytes, new: NewCase) -> Self:
        digest = hashlib.sha256(images)
        digest.update(json.dumps(new.model_dump(mode="json", exclude_defaults=True), sort_keys=True).encode())
        sha256 = digest.hexdigest()
        return cls(f"{key.label} {sha256}" if isinstance(key, ByContent) else key, sha256)

    def once(self, clinic: Clinic, actor: Actor, create: Callable[[], CaseView]) -> CaseView:
        try:
            return self._earlier_case(clinic, actor) or create()
        except IntegrityError:
            if winner := self._earlier_case(clinic, actor):
                return winner
            raise

    def _earlier_case(self, clinic: Clinic, actor: Actor) -> CaseView | None:
        with clinic.db.look_up() as connection:
            earlier = connection.execute(_EARLIER, {"key": self.key, "actor_id": actor.id}).first()
        if earlier is None:
            return None
        if earlier.request_sha256 != self.request_sha256:
            message = "Another case has already been saved under this idempotency key."
            raise Invalid(message, code="idempotency_key_reused")
        return read_case(clinic, actor, case_id=earlier.id)
