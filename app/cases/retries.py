"""A double click or a retry, even a concurrent one, makes one case."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from sqlalchemy.exc import IntegrityError

from app.accounts.actor import Actor
from app.cases.access import visible_cases
from app.cases.reading import show_cases
from app.cases.schemas import CaseView, NewCase
from app.clinic import Clinic
from app.errors import Invalid


def fingerprint(image: bytes, new: NewCase) -> str:
    digest = hashlib.sha256(image)
    digest.update(json.dumps(new.model_dump(mode="json", exclude_defaults=True), sort_keys=True).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Attempt:
    key: str
    request_sha256: str

    @classmethod
    def of(cls, key: str, image: bytes, new: NewCase) -> Self:
        return cls(key, fingerprint(image, new))

    def once(self, clinic: Clinic, actor: Actor, create: Callable[[], CaseView]) -> CaseView:
        try:
            return self._earlier_case(clinic, actor) or create()
        except IntegrityError:
            if winner := self._earlier_case(clinic, actor):
                return winner
            raise

    def _earlier_case(self, clinic: Clinic, actor: Actor) -> CaseView | None:
        with clinic.db.read() as session:
            case = session.scalar(
                visible_cases(actor).filter_by(idempotency_key=self.key, created_by_id=actor.id)
            )
        if case is None:
            return None
        if case.request_sha256 != self.request_sha256:
            message = "Another case has already been saved under this idempotency key."
            raise Invalid(message, code="idempotency_key_reused")
        return show_cases(clinic, actor, [case], action="case.viewed")[0]
