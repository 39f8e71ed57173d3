"""A patient's age, skin type and so on, each as last entered in a case that the actor may see.

Where cases contradict each other, as when one was moved here from another patient, the one that refers wins.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Row, bindparam, select

from app.access.accounts.actor import Actor
from app.chart.cases.models import Case, CaseAssessment
from app.chart.cases.reading import of_patients
from app.chart.patients.models import Lesion, Patient
from app.chart.schemas.cases import PatientIdentity
from app.platform.storage.tables import now
from ml.schemas.presentation import OLDEST_AGE, PatientProfile, Presentation
from ml.serving.decision import ADULT_AGE, SKIN_TYPES_OUTSIDE_EVIDENCE

_Assessed = Row[UUID, datetime, UUID, Presentation]
# Built once, since an upload may run one.
_ASSESSMENTS = (
    select(Case.id, Case.created_at, Case.created_by_id, CaseAssessment.presentation)
    .join_from(Case, CaseAssessment)
    .order_by(CaseAssessment.created_at, CaseAssessment.number)
)
_OF_PATIENT = _ASSESSMENTS.where(
    of_patients((Patient.identifier == bindparam("identifier")) & (Patient.issuer == bindparam("issuer")))
)
_WHOSE = select(Lesion.patient_id).where(Lesion.id == bindparam("lesion_id")).correlate(None)
_OF_LESION = _ASSESSMENTS.where(
    Case.lesion_id.in_(
        select(Lesion.id).where(
            (Lesion.id == bindparam("lesion_id")) | (Lesion.patient_id == _WHOSE.scalar_subquery())
        )
    )
)


class _Entry(NamedTuple):
    value: Any
    seen_at: datetime


def profile_of_patient(connection: Connection, actor: Actor, patient: PatientIdentity) -> PatientProfile:
    identity = {"identifier": patient.identifier, "issuer": patient.issuer or ""}
    return _profile(actor, connection.execute(_OF_PATIENT, identity), now())


def profile_of_lesion(connection: Connection, actor: Actor, lesion_id: UUID) -> PatientProfile:
    """Its patient's. For a quick case, that comes from the lesion's visits alone."""
    return _profile(actor, connection.execute(_OF_LESION, {"lesion_id": lesion_id}), now())


def profile_beside(connection: Connection, actor: Actor, case: Case) -> PatientProfile:
    """What the patient's other cases say, with the age on the day of this one."""
    found = connection.execute(_OF_LESION, {"lesion_id": case.lesion.id})
    return _profile(actor, (row for row in found if row.id != case.id), case.created_at)


def _profile(actor: Actor, assessments: Iterable[_Assessed], day: datetime) -> PatientProfile:
    rows = [row for row in assessments if not actor.own_cases_only or row.created_by_id == actor.id]
    entries = {fact: _entries(rows, fact) for fact in PatientProfile.model_fields}
    facts = {fact: entered[-1].value for fact, entered in entries.items() if entered}
    if ages := entries["age"]:
        facts["age"] = _age_on(day, _last_telling(ages))
    for skin_type in entries["fitzpatrick"]:
        if skin_type.value in SKIN_TYPES_OUTSIDE_EVIDENCE:
            facts["fitzpatrick"] = skin_type.value
    return PatientProfile(**facts)


def _entries(assessments: Iterable[_Assessed], fact: str) -> list[_Entry]:
    """Each case's value, in the order entered: a correction comes last, and a retake moves nothing."""
    by_case: dict[UUID, _Entry] = {}
    for case_id, seen_at, _, presentation in assessments:
        entry = _Entry(getattr(presentation.patient, fact), seen_at)
        if by_case.get(case_id) != entry:
            by_case.pop(case_id, None)
            by_case[case_id] = entry
    return [entry for entry in by_case.values() if entry.value is not None]


def _last_telling(ages: list[_Entry]) -> _Entry:
    """Passes over ages carried forward, or a patient seen every few months would never grow older."""
    last = ages[0]
    for age in ages[1:]:
        carried = _age_on(age.seen_at, last)
        ages_a_child = carried < ADULT_AGE <= age.value and age.value > carried + 1  # beyond a birthday
        if age.value != carried and not ages_a_child:
            last = age
    return last


def _age_on(day: datetime, age: _Entry) -> int:
    """Only whole years count, so a child is never taken to have had a birthday."""
    years: int = age.value + int((day - age.seen_at).days / 365.25)
    return min(max(years, 0), OLDEST_AGE)
