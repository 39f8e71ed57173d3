"""Whose cases the training export may hold."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.models import Patient
from app.features.models.models import TrainingBasis
from app.features.models.schemas import NewTrainingBasis, TrainingBasisView
from app.platform.clinic import Clinic

_LATEST = select(TrainingBasis).order_by(TrainingBasis.created_at.desc()).limit(1)


def may_be_exported(session: Session) -> ColumnElement[bool]:
    """Those who agreed; and under a clinic-wide basis, all who have not refused."""
    latest = session.scalar(_LATEST)
    agrees = Patient.consents_to_training
    return agrees.is_not(False) if latest and latest.basis else agrees.is_(True)


def read_basis(clinic: Clinic) -> TrainingBasisView | None:
    with clinic.db.read() as session:
        latest = session.scalar(_LATEST)
        return TrainingBasisView.model_validate(latest) if latest and latest.basis else None


def record_basis(clinic: Clinic, actor: Actor, *, new: NewTrainingBasis) -> TrainingBasisView | None:
    with clinic.db.write() as session:
        session.add(TrainingBasis(author_id=actor.id, basis=new.basis))
        audit(session, actor, f"dataset.basis_{'recorded' if new.basis else 'withdrawn'}", subject_id=None)
    return read_basis(clinic)
