"""The URIs under which other systems send the clinic's own record numbers, which staff type without one."""

from typing import Annotated
from uuid import UUID

from pydantic import Field, StringConstraints
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session, aliased

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.models import OwnSystem, Patient
from app.chart.registry import MAIN_ID, is_own
from app.platform.clinic import Clinic
from app.platform.schemas import View
from ml.schemas.presentation import InputModel

_MOST_PAIRS = 50
System = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^(https?://|urn:)[!-~]{1,190}$")]


class OwnSystems(InputModel):
    systems: list[System] = Field(
        max_length=10,
        description="Spellings of the one series of numbers that staff type. FHIR answers use the first.",
        examples=[["urn:oid:1.2.36.146.595.217.0.1"]],
    )


class Pair(View):
    identifier: str
    patient_id: UUID
    duplicate_id: UUID


class OwnSystemsView(View):
    systems: list[str]
    pairs: list[Pair] = Field(description=f"Up to {_MOST_PAIRS} numbers that two records share. Merge each.")


def own_systems(session: Session) -> list[str]:
    return list(session.scalars(select(OwnSystem.system).order_by(OwnSystem.position)))


def name_own_systems(clinic: Clinic, actor: Actor, *, new: OwnSystems) -> OwnSystemsView:
    with clinic.db.write() as session:
        session.execute(delete(OwnSystem))
        session.add_all(
            OwnSystem(system=each, position=n) for n, each in enumerate(dict.fromkeys(new.systems))
        )
        audit(session, actor, "identifier_systems.named", subject_id=None, systems=" ".join(new.systems))
    return read_own_systems(clinic, actor)


def read_own_systems(clinic: Clinic, actor: Actor) -> OwnSystemsView:
    """For an admin, who may see every patient."""
    typed = aliased(Patient)
    typed_id = func.coalesce(typed.main_id, typed.id, type_=Patient.id.type)
    pairs = (
        select(typed.identifier, typed_id.label("patient_id"), MAIN_ID.label("duplicate_id"))
        .join_from(Patient, typed, typed.search_key == Patient.search_key)
        .where(
            is_own(typed.issuer), is_own(Patient.issuer), typed.issuer < Patient.issuer, typed_id != MAIN_ID
        )
    )
    with clinic.db.read() as session:
        systems = own_systems(session)
        rows = session.execute(pairs.limit(_MOST_PAIRS)).all() if systems else []
    if rows:
        with clinic.db.write() as session:
            for patient_id in {each for row in rows for each in (row.patient_id, row.duplicate_id)}:
                audit(session, actor, "patient.listed", subject_id=patient_id)
    return OwnSystemsView(systems=systems, pairs=[Pair.model_validate(row) for row in rows])
