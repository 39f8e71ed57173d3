"""Search parameters. Each filters cases in SQL, or the resources made from a case, or both."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import and_, false, func, literal, or_, select, true
from sqlalchemy.orm import InstrumentedAttribute

from app.chart.models import Case, CaseImage, Lesion, Patient, Referral, search_key
from app.chart.reading import Condition, of_patients
from app.chart.registry import is_issued_by
from app.chart.terms import CaseStatus, Signoff
from app.fhir.elements import URI_SYSTEM, Json
from app.fhir.patients import URI_PREFIXES
from app.fhir.terminology import EXTERNAL_ID
from app.fhir.values import Token, compare_time, uuids

Where = Callable[[list[str]], Condition]
Predicate = Callable[[Json], bool]


@dataclass(frozen=True)
class Parameter:
    """`where` gives an SQL condition on cases, and `predicate` a test of each resource.

    Both take the parameter's values, any of which may match, and raise ValueError for a malformed one.
    """

    type: Literal["token", "reference", "date", "uri"]
    documentation: str
    where: Where | None = None
    predicate: Callable[[list[str]], Predicate] | None = None
    selective: bool = False  # matches few cases, so the query should start from its index


def _has_id(values: list[str]) -> Predicate:
    return lambda built: built["id"] in values


def by_id(where: Where | None = None) -> Parameter:
    return Parameter("token", "The resource's id.", where, _has_id, selective=True)


def case_with_id(values: list[str]) -> Condition:
    """An Observation's id starts with its case's."""
    return Case.id.in_(uuids(value.partition(".")[0] for value in values))


def case_with_image(values: list[str]) -> Condition:
    return Case.id.in_(select(CaseImage.case_id).where(CaseImage.id.in_(uuids(values, "Media"))))


def case_with_referral(values: list[str]) -> Condition:
    return Case.id.in_(select(Referral.case_id).where(Referral.id.in_(uuids(values, "ServiceRequest"))))


def case_with_subject(values: list[str]) -> Condition:
    ids = uuids(values, "Patient")
    anonymous = and_(Lesion.id.in_(ids), Lesion.patient_id.is_(None).is_(True))  # see cases_led_by
    return Case.lesion_id.in_(select(Lesion.id).where(or_(Lesion.patient_id.in_(ids), anonymous)))


def _identifier_tokens(values: list[str]) -> list[Token]:
    tokens = [Token.of(value) for value in values]
    if not all(token.code for token in tokens):
        raise ValueError("An identifier needs a value after the system.")
    return tokens


def _case_with_identifier(values: list[str]) -> Condition:
    tokens = _identifier_tokens(values)
    external = [code for system, code in tokens if system in (None, EXTERNAL_ID)]
    own = [code for system, code in tokens if system in (None, URI_SYSTEM) and code.startswith("urn:uuid:")]
    ids: list[UUID] = uuids(own)
    return or_(Case.external_id.in_(external) if external else false(), Case.id.in_(ids) if ids else false())


def _case_with_patient_identifier(values: list[str]) -> Condition:
    def issued_by(system: str | None) -> Condition:
        if system == "":
            return and_(*(func.substr(Patient.issuer, 1, len(uri)) != uri for uri in URI_PREFIXES))
        return true() if system is None else is_issued_by(literal(system))

    tokens = _identifier_tokens(values)
    return of_patients(
        or_(*(and_(Patient.search_key == search_key(code), issued_by(system)) for system, code in tokens))
    )


def by_time(column: InstrumentedAttribute[datetime], documentation: str) -> Parameter:
    return Parameter("date", documentation, lambda values: or_(*(compare_time(column, v) for v in values)))


def _matching_codes(values: list[str], system: str, codes: Any) -> list[Any]:
    tokens = [Token.of(value) for value in values]
    return [code for code in codes if any(token.matches(system, code) for token in tokens)]


def by_signoff(system: str) -> Parameter:
    return Parameter(
        "token", ", ".join(Signoff), lambda values: Case.signoff.in_(_matching_codes(values, system, Signoff))
    )


def by_status(system: str, statuses: tuple[str, ...], *, while_queued: tuple[str, ...] = ()) -> Parameter:
    def where(values: list[str]) -> Condition:
        if not (sought := set(_matching_codes(values, system, statuses))):
            return false()
        return Case.status == CaseStatus.AWAITING_REVIEW if sought <= set(while_queued) else true()

    def predicate(values: list[str]) -> Predicate:
        sought = _matching_codes(values, system, statuses)
        return lambda built: built["status"] in sought

    return Parameter("token", ", ".join(statuses), where, predicate)


def _has_code(values: list[str]) -> Predicate:
    tokens = [Token.of(value) for value in values]
    return lambda built: any(
        token.matches(coding["system"], coding["code"])
        for coding in built["code"]["coding"]
        for token in tokens
    )


def _serves_request(values: list[str]) -> Predicate:
    return _has_id([str(referral_id) for referral_id in uuids(values, "ServiceRequest")])


SUBJECT = Parameter("reference", "The Patient.", case_with_subject, selective=True)
PATIENT_IDENTIFIER = Parameter(
    "token",
    "The patient's identifier: `value` or `system|value`.",
    _case_with_patient_identifier,
    selective=True,
)
CASE_IDENTIFIER = Parameter(
    "token", "The case's external id, or `urn:uuid:` and its id.", _case_with_identifier, selective=True
)
DATE = by_time(Case.created_at, "When the case was created.")
LAST_UPDATED = by_time(Case.updated_at, "When the case last changed.")
CODE = Parameter("token", "`code` or `system|code`.", predicate=_has_code)
MEDIA = Parameter("reference", "One of the case's images.", case_with_image, selective=True)
BASED_ON = Parameter("reference", "One of the case's referrals.", case_with_referral, selective=True)
FOCUS = Parameter("reference", "The ServiceRequest.", case_with_referral, _serves_request, selective=True)
URL = Parameter("uri", "The canonical URL.", predicate=lambda values: lambda built: built["url"] in values)
