"""Reading visits. Every read is audited before anything is returned."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import may_know, visible_cases
from app.chart.models import Case, Lesion, PhoneLink, TrayPhoto, Visit
from app.chart.patients.records import banners_of, find_patient, record_view
from app.chart.rules.state import CaseState
from app.chart.same_image import case_with_file
from app.chart.schemas.cases import CaseWarning
from app.chart.schemas.visits import (
    OtherLesion,
    TrayPhotoView,
    VisitFilter,
    VisitStatus,
    VisitSummary,
    VisitView,
)
from app.chart.terms import CaseStatus, StandingCode
from app.chart.views import views_of
from app.chart.visits.access import find_visit, visible_visits
from app.chart.visits.contents import Contents, can_discharge, gaps_in, is_follow_up, is_planned
from app.chart.withholding import is_withheld
from app.platform.clinic import Clinic
from app.platform.storage.paging import Page, fetch_page
from app.platform.storage.tables import now
from ml.schemas.assessment import Outcome

_WORRYING = (StandingCode.SUSPICIOUS, StandingCode.CANCER_ON_HISTOLOGY)
_SUMMARIES = {
    "ready": "The photo is good. Its result follows once it has a place.",
    "uncertain": "It will go to an expert once it has a place.",
}


def read_visit(clinic: Clinic, actor: Actor, *, visit_id: UUID, action: str = "visit.viewed") -> VisitView:
    return audited(clinic, actor, unaudited_visit(clinic, actor, visit_id=visit_id), action=action)


def unaudited_visit(clinic: Clinic, actor: Actor, *, visit_id: UUID) -> VisitView:
    """For telling whether anything has changed. Pass it through `audited` before showing it."""
    with clinic.db.snapshot() as connection, Session(connection) as session:
        return visit_view(session, actor, Contents.load(session, find_visit(session, actor, visit_id)))


def audited(clinic: Clinic, actor: Actor, visit: VisitView, *, action: str = "visit.viewed") -> VisitView:
    with clinic.db.write() as session:
        audit_visit(session, actor, action, visit.patient.id, visit.id)
        for case in visit.cases:
            audit(session, actor, "case.listed", subject_id=case.id)
    return visit


def audit_visit(
    session: Session, actor: Actor | None, action: str, patient_id: UUID, visit_id: UUID, **details: str
) -> None:
    """Under the patient, so that their trail holds all that was done in their visits."""
    audit(session, actor, action, subject_id=patient_id, visit_id=str(visit_id), **details)


def code_of(visit_id: UUID) -> str:
    return visit_id.hex[:4].upper()


def visit_view(session: Session, actor: Actor, contents: Contents) -> VisitView:
    visit, states = contents.visit, known_states(actor, contents)
    cases = views_of(session, actor, states)
    pairs = list(zip(states, cases, strict=True))
    link = select(PhoneLink).where(PhoneLink.visit_id == visit.id, PhoneLink.expires_at > now())
    return VisitView.model_validate(
        {
            "id": visit.id,
            "created_at": visit.created_at,
            "author": visit.author,
            "status": contents.status,
            "code": code_of(visit.id),
            "version": contents.version,
            "patient": record_view(session, actor, visit.patient.main),
            "note": visit.note,
            "cases": cases,
            "tray": [photo_view(session, actor, visit, photo) for photo in contents.tray],
            "removed_photo_ids": [photo.id for photo in contents.photos if photo.removed_at],
            "other_lesions": list(_other_lesions(session, actor, visit, {case.lesion.id for case in cases})),
            "follow_up_ids": [state.case.id for state in states if is_follow_up(state)],
            "planned_ids": [state.case.id for state in states if is_planned(state)],
            "dischargeable_ids": [case.id for state, case in pairs if can_discharge(state, case)],
            "gaps": [gap for state, case in pairs for gap in gaps_in(state, case)],
            "signatures": contents.signatures,
            "phone_link": session.scalar(link),
        }
    )


def known_states(actor: Actor, contents: Contents) -> list[CaseState]:
    return [state for state in contents.states if may_know(actor, state.case)]


def photo_view(session: Session, actor: Actor, visit: Visit, photo: TrayPhoto) -> TrayPhotoView:
    result = photo.result
    check = "ready" if result.outcome is Outcome.LIKELY_BENIGN else result.outcome.value
    other = case_with_file(session, actor, sha256=photo.sha256, patient_id=visit.patient.main.id)
    return TrayPhotoView.model_validate(
        {
            "id": photo.id,
            "created_at": photo.created_at,
            "check": check,
            "summary": _SUMMARIES.get(check, result.summary),
            "reasons": result.reasons if result.outcome is Outcome.RETAKE else [],
            "warnings": CaseWarning.of_same_image(other),
        }
    )


def _other_lesions(session: Session, actor: Actor, visit: Visit, shown: set[UUID]) -> Iterator[OtherLesion]:
    theirs = select(Lesion.id).where(Lesion.patient_id == visit.patient.main.id)
    cases = visible_cases(actor).where(Case.lesion_id.in_(theirs), Case.lesion_id.not_in(shown))
    seen: dict[Lesion, list[Case]] = {}
    for case in session.scalars(cases.order_by(Case.created_at)):
        if case.status is not CaseStatus.WITHDRAWN:
            seen.setdefault(case.lesion, []).append(case)
    for lesion in sorted(seen, key=lambda lesion: lesion.number or 0):
        yield OtherLesion(
            **{name: getattr(lesion, name) for name in ("id", "number", "label", "site", "side", "pin")},
            last_case_id=seen[lesion][-1].id,
            last_seen_at=seen[lesion][-1].created_at,
            recall_on=min(filter(None, (case.recall_on for case in seen[lesion])), default=None),
        )


def list_visits(clinic: Clinic, actor: Actor, *, where: VisitFilter) -> Page[VisitSummary]:
    """Newest first."""
    with clinic.db.snapshot() as connection, Session(connection) as session:
        matching = visible_visits(actor)
        if where.patient_id:
            matching = matching.where(Visit.of(find_patient(session, actor, where.patient_id)))
        if where.mine:
            matching = matching.where(Visit.author_id == actor.id)
        if where.unfinished:
            matching = matching.where(Visit.pending_at.is_not(None))
        order = (Visit.created_at, Visit.id)
        visits, cursor = fetch_page(session, matching, where, order=order, descending=True)
        listed = [Contents.load(session, visit) for visit in visits]
        settled = {
            each.visit.id: each.visit.pending_at
            for each in listed
            if where.unfinished and _is_settled(session, each)
        }
        items = [_summary(session, actor, each) for each in listed if each.visit.id not in settled]
    for visit_id, pending_at in settled.items():
        with clinic.db.write() as session:
            session.execute(
                update(Visit).filter_by(id=visit_id, pending_at=pending_at).values(pending_at=None)
            )
    if items:
        with clinic.db.write() as session:
            for item in items:
                audit_visit(session, actor, "visit.listed", item.patient.id, item.id)
    return Page[VisitSummary](items=items, next=cursor)


def _is_settled(session: Session, contents: Contents) -> bool:
    """A follow-up changes what stands of the visits before it, and nobody need sign those again."""
    visit = contents.visit
    if contents.status is not VisitStatus.CHANGED or contents.tray:
        return contents.status is VisitStatus.SIGNED
    later = select(Visit.id).where(Visit.of(visit.patient.main), Visit.created_at > visit.created_at)
    return session.scalar(later.limit(1)) is not None


def _summary(session: Session, actor: Actor, contents: Contents) -> VisitSummary:
    visit, states = contents.visit, known_states(actor, contents)
    return VisitSummary.model_validate(
        {
            "id": visit.id,
            "created_at": visit.created_at,
            "author": visit.author,
            "status": contents.status,
            "patient": banners_of(session, actor, [visit.patient.main])[0],
            "lesion_count": len(states),
            "tray_count": len(contents.tray),
            "suspicious_count": sum(
                state.conclusion.code in _WORRYING for state in states if not is_withheld(actor, state)
            )
            + sum(photo.result.outcome is Outcome.SUSPICIOUS for photo in contents.tray),
        }
    )
