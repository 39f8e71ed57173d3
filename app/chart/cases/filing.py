"""Moving a case that was filed under the wrong patient or lesion."""

from uuid import UUID

from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import lock_case, lock_related
from app.chart.cases.follow_up import (
    newest_first,
    note_earlier_concern,
    recorded_site,
    refuse_contradiction,
    visits_of_lesion,
)
from app.chart.cases.models import Case
from app.chart.cases.same_image import note_same_image
from app.chart.changes import note_cancer, record_change
from app.chart.patients.models import Lesion
from app.chart.patients.profile import profile_beside
from app.chart.registry import find_or_add_patient
from app.chart.review.referrals import open_referral
from app.chart.schemas.cases import CaseView, Filing
from app.platform.clinic import Clinic
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import LesionExam, Presentation
from ml.serving.decision import clinical_reasons


def refile_case(clinic: Clinic, actor: Actor, *, case_id: UUID, filing: Filing) -> CaseView:
    """The case moves whole, with its plans, verdicts and histology. The lesion's other cases stay."""
    with clinic.db.write() as session:
        case = lock_case(session, actor, case_id)
        before, after = case.lesion, _destination(session, actor, case, filing)
        if after is before:
            audit(session, actor, "case.viewed", subject_id=case.id)
            return CaseView.of(case)
        met = (Case.lesion_id == before.id) & (Case.recall_met_by_id == case.id)
        related = set(lock_related(session, met | (Case.same_image_case_id == case.id)))
        of_both = Case.lesion_id.in_([before.id, after.id])
        # A visit that joins or leaves a lesion changes which of its cancers count as missed.
        related.update(lock_related(session, of_both, Case.id != case.id, Case.histology_results.any()))
        case.lesion, case.recall_met_by_id = after, None
        session.flush()
        for lesion in sorted((before, after), key=lambda lesion: lesion.id):
            related.update(note_cancer(session, lesion, case))
        note_same_image(session, actor, case)
        note_earlier_concern(session, case)
        _refer_if_outside_evidence(session, actor, case)
        for other in related:
            _let_go(session, actor, other, case)
        for patient, action in (
            (before.patient, "patient.case_removed"),
            (after.patient, "patient.case_added"),
        ):
            if patient and before.patient is not after.patient:
                audit(session, actor, action, subject_id=patient.id, case_id=str(case.id))
        moved = {"from_lesion_id": str(before.id), "to_lesion_id": str(after.id)}
        return record_change(session, actor, case, "case.refiled", **moved)


def _destination(session: Session, actor: Actor, case: Case, filing: Filing) -> Lesion:
    identifier, issuer = filing.patient.identifier, filing.patient.issuer
    if filing.lesion_id:
        lesion = visits_of_lesion(session, actor, filing.lesion_id, field="lesion_id")[0].lesion
        refuse_contradiction("patient.identifier", identifier, lesion.patient and lesion.patient.identifier)
        refuse_contradiction("patient.issuer", issuer, lesion.patient and lesion.patient.issuer)
        return lesion
    return Lesion(
        patient=find_or_add_patient(session, identifier=identifier, issuer=issuer) if identifier else None,
        site=case.latest.presentation.lesion.site,
        side=filing.side if "side" in filing.model_fields_set else case.lesion.side,
    )


def _refer_if_outside_evidence(session: Session, actor: Actor, case: Case) -> None:
    """The model was not told what the case's new record holds, such as that the patient is a child."""
    if case.outcome is not Outcome.LIKELY_BENIGN:
        return
    site = recorded_site(newest_first(session, actor, Case.lesion_id == case.lesion.id, Case.id != case.id))
    patient = profile_beside(session.connection(), actor, case)
    for reason in clinical_reasons(Presentation(patient=patient, lesion=LesionExam(site=site))):
        open_referral(case, actor, question=f"The case was moved to this record. {reason.message}")


def _let_go(session: Session, actor: Actor, other: Case, moved: Case) -> None:
    """A recall that the moved case ended is due again, and a warning about its image may no longer hold."""
    if other.recall_met_by_id == moved.id:
        other.recall_met_by_id = None
    if other.same_image_case_id == moved.id:
        note_same_image(session, actor, other)
    record_change(session, actor, other, "case.related_case_refiled", case_id=str(moved.id))
