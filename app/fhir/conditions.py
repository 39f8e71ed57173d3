"""Conditional creates, updates and references: the patient whom they name, and the case that they forbid."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import is_visible_patient, visible_cases
from app.chart.models import Case, Patient, search_key
from app.chart.own_systems import own_systems
from app.chart.registry import MAIN_ID, find_record, records_of
from app.chart.schemas.entries import Identifier
from app.fhir.values import Token, split, uuids
from app.platform.errors import Conflict, Invalid, PreconditionFailed


@dataclass(frozen=True)
class Target:
    """What `Type/id`, `Type?_id=id` or `Type?identifier=token` names."""

    id: str | None = None
    token: Token | None = None

    @classmethod
    def of(cls, address: str) -> Self:
        path, is_search, query = address.partition("?")
        if not is_search:
            return cls(id=path.partition("/_history/")[0].rpartition("/")[2])
        match parse_qsl(query, keep_blank_values=True):
            case [("_id", value)] if value and "," not in value:
                return cls(id=value)
            case [("identifier", value)] if len(split(value, ",")) == 1:
                token = Token.of(value)
                if (
                    token.code.strip()
                    and value.isprintable()
                    and max(len(token.code), len(token.system or "")) <= 200
                ):
                    return cls(token=token)
        raise ValueError("A condition must be one `identifier=system|value`, or one `_id`.")

    @property
    def own_id(self) -> UUID | None:
        return next(iter(uuids([self.id or ""])), None)


@dataclass(frozen=True)
class PatientTarget:
    target: Target
    path: str  # where the Bundle gave it
    must_exist: bool = False  # a reference needs a patient on record, whereas a create or an update adds one
    only_if_known: bool = False  # the id of a Patient that is simply created

    def identifiers(self, session: Session, actor: Actor, sent: list[Identifier]) -> list[Identifier]:
        """Those that were sent, led by one that finds the patient named."""
        token, record = self.target.token, self._record(session, actor)
        asked = [Identifier(identifier=token.code, issuer=token.system or None)] if token else []
        if token:  # a token without a system takes it from the Patient
            asked = [each for each in sent if token.matches(each.issuer or "", each.identifier)] or asked
        if record:
            known = [
                Identifier(identifier=each.identifier, issuer=each.issuer or None)
                for each in (record, *records_of(session, record.main))
            ]
            # The sender's own spelling comes first, so that a retry says what the first attempt did.
            known[:0] = [each for each in asked if find_record(session, **dict(each)) is record]
        elif token and (actor.is_narrowed or not self.must_exist):  # a narrowed caller learns nothing
            known = asked
        elif not token and (self.only_if_known or (sent and not self.must_exist)):
            return sent  # the id is the sender's own
        else:
            raise Invalid(
                "No patient here matches this. Send the Patient, with an identifier.", field=self.path
            )
        numbers, ours = {search_key(each.identifier) for each in known}, {None, *own_systems(session)}
        issuers = ours if known[0].issuer in ours else {known[0].issuer}
        if any(each.issuer in issuers and search_key(each.identifier) not in numbers for each in sent):
            raise Conflict("This names another patient than the Patient's identifier does.", field=self.path)
        return [known[0], *(each for each in sent if each != known[0])]

    def _record(self, session: Session, actor: Actor) -> Patient | None:
        if (token := self.target.token) is None:
            return session.scalar(
                select(Patient).where(Patient.id == self.target.own_id, is_visible_patient(actor, MAIN_ID))
            )
        if token.system is not None:
            return find_record(session, identifier=token.code, issuer=token.system)
        records = session.scalars(select(Patient).filter_by(search_key=search_key(token.code))).all()
        if len({record.main for record in records}) > 1:
            raise PreconditionFailed(
                "Several patients have this identifier. Give its system.", field=self.path
            )
        return records[0] if records else None


def refuse_second_case(session: Session, actor: Actor, case: Case, *, path: str) -> None:
    """FHIR would answer with the case that exists, and the new photo would be lost without a word."""
    twins = visible_cases(actor).where(Case.external_id == case.external_id, Case.id != case.id)
    if case.external_id and session.scalar(twins.limit(1)):
        raise already_stored(path)


def already_stored(path: str) -> PreconditionFailed:
    message = "This is already on record, and cannot be replaced. Submit a new case, or correct it over REST."
    return PreconditionFailed(message, field=path)
