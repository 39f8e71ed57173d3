"""A patient's details, derived from all that has been said of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import may_know
from app.chart.details import PatientDetails, is_within, name_words
from app.chart.models import Case, Lesion, NameWord, Patient, PatientStatement
from app.chart.registry import MAIN_ID

_IDENTITY = ("name", "birth_date", "sex")


def update_details(session: Session, patient: Patient, *unsaved: PatientStatement) -> None:
    """The patient must be locked."""
    details = _details_from([*statements_of(session, [patient.id])[patient.id], *unsaved], patient.id)
    if details.name != patient.details.name:
        session.execute(delete(NameWord).filter_by(patient_id=patient.id))
        session.add_all(
            NameWord(word=word.encode(), patient_id=patient.id) for word in name_words(details.name)
        )
    patient.details = details
    patient.birth_date, patient.consents_to_training = details.birth_date, details.consents_to_training
    session.flush()  # or reading the patient's cases would bring back the old row


def details_known_to(
    session: Session, actor: Actor, patients: Collection[Patient]
) -> dict[UUID, PatientDetails]:
    """A narrowed caller is told only what it has said itself."""
    if not actor.is_narrowed:
        return {patient.id: patient.details for patient in patients}
    statements = statements_of(session, [patient.id for patient in patients])
    return {
        patient.id: _details_from(
            (each for each in statements[patient.id] if may_know(actor, each)), patient.id
        )
        for patient in patients
    }


def statements_of(session: Session, patient_ids: Collection[UUID]) -> dict[UUID, list[PatientStatement]]:
    """Those that stand, oldest first."""
    standing = (
        select(MAIN_ID, PatientStatement)
        .join_from(Patient, PatientStatement)
        .outerjoin(Case, Case.id == PatientStatement.case_id)
        .outerjoin(Lesion, Lesion.id == Case.lesion_id)
        .where(or_(Patient.id.in_(patient_ids), Patient.main_id.in_(patient_ids)))
        .where(or_(PatientStatement.case_id.is_(None), Lesion.patient_id == MAIN_ID))
        .order_by(PatientStatement.created_at, PatientStatement.id)
    )
    statements = defaultdict(list)
    for patient_id, statement in session.execute(standing):
        statements[patient_id].append(statement)
    return statements


def _details_from(statements: Iterable[PatientStatement], main_id: UUID) -> PatientDetails:
    """The latest word wins, except that a merged record does not change who the patient is."""
    said: dict[str, Any] = {}
    own: set[str] = set()
    for statement in statements:
        is_own = statement.patient_id == main_id
        for field, value in statement.said.items():
            shortens = field == "name" and statement.case_id and is_within(value, said.get(field))
            if not shortens and (is_own or field not in own or said[field] is None):
                said[field] = value
            if is_own and field in _IDENTITY:
                own.add(field)
    return PatientDetails.model_validate(said)
