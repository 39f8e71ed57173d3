"""Reading cases and their images. Every read is audited before anything is returned."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import find_case, listed_cases, no_such_case
from app.chart.loading import load_charts
from app.chart.models import Case, CaseImage, Lesion, Patient, search_key
from app.chart.registry import main_ids
from app.chart.rules.state import CaseState
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import CaseFilter, CaseSearch
from app.chart.shown_images import shown_jpeg
from app.chart.views import views_of
from app.platform.clinic import Clinic
from app.platform.errors import NotFound
from app.platform.storage.paging import Page, Paging, fetch_page

Condition = ColumnElement[bool]


def read_case(clinic: Clinic, actor: Actor, *, case_id: UUID, action: str = "case.viewed") -> CaseView:
    with clinic.db.read() as session:
        case = find_case(session, actor, case_id)
    for view in show_cases(clinic, actor, [case], action=action):
        return view
    raise no_such_case()


def read_state(clinic: Clinic, actor: Actor, case_id: UUID) -> CaseState:
    """For a service to work from. It is not audited, so nothing of it may be shown."""
    with clinic.db.snapshot() as connection, Session(connection) as session:
        return load_charts(session, [find_case(session, actor, case_id).lesion_id]).derive()[case_id]


def list_cases(clinic: Clinic, actor: Actor, *, where: CaseFilter) -> Page[CaseView]:
    """Newest first; or with `changed_since`, in order of change."""
    with clinic.db.read() as session:
        cases, cursor = fetch_page(
            session,
            _matching(actor, where),
            where,
            order=(Case.updated_at if where.changed_since else Case.created_at, Case.id),
            descending=not where.changed_since,
        )
    return Page[CaseView](items=show_cases(clinic, actor, cases), next=cursor)


def list_latest(
    clinic: Clinic, actor: Actor, *, by: InstrumentedAttribute[datetime | None], paging: Paging
) -> Page[CaseView]:
    """The cases in which this time is set, the latest first."""
    with clinic.db.read() as session:
        having = listed_cases(actor).where(by.is_not(None))
        cases, cursor = fetch_page(session, having, paging, order=(by, Case.id), descending=True)
    return Page[CaseView](items=show_cases(clinic, actor, cases), next=cursor)


def read_image(
    clinic: Clinic, actor: Actor, *, case_id: UUID, image_id: UUID | None = None, max_side: int | None = None
) -> bytes:
    """A JPEG without metadata; of the image last assessed unless another is named."""
    image_id = image_id or read_state(clinic, actor, case_id).facts.assessment.image_id
    shown = select(CaseImage.id).filter_by(id=image_id, case_id=case_id, withdrawn_at=None)
    with clinic.db.write() as session:
        find_case(session, actor, case_id)
        if session.scalar(shown) is None:
            raise _no_such_image()
        audit(session, actor, "case.image_viewed", subject_id=case_id, image_id=str(image_id))
    return shown_jpeg(clinic.images, image_id, max_side)


def shown_image(state: CaseState, image_id: UUID) -> CaseImage:
    for image in state.facts.images:
        if image.id == image_id:
            return image
    raise _no_such_image()


def _no_such_image() -> NotFound:
    return NotFound("This case has no such image.")


def show_cases(
    clinic: Clinic, actor: Actor, cases: Sequence[Case], *, action: str = "case.listed", **details: str
) -> list[CaseView]:
    views = unaudited_views(clinic, actor, cases)
    audit_reads(clinic, actor, [view.id for view in views], action=action, **details)
    return views


def unaudited_views(clinic: Clinic, actor: Actor, cases: Sequence[Case]) -> list[CaseView]:
    """Each case as it stands now, but for any that has just been erased. Audit those that are shown."""
    if not cases:
        return []
    with clinic.db.snapshot() as connection, Session(connection) as session:
        lesion_ids = session.scalars(select(Case.lesion_id).where(Case.id.in_([case.id for case in cases])))
        states = load_charts(session, set(lesion_ids)).derive()
        return views_of(session, actor, [states[case.id] for case in cases if case.id in states])


def audit_reads(
    clinic: Clinic, actor: Actor, case_ids: Collection[UUID], *, action: str, **details: str
) -> None:
    if case_ids:
        with clinic.db.write() as session:
            for case_id in case_ids:
                audit(session, actor, action, subject_id=case_id, **details)


def cases_led_by(actor: Actor, leading: Sequence[Condition], rest: Iterable[Condition]) -> Select[Case]:
    """The visible cases that meet every condition, found through an index of the leading ones, if any."""
    cases = listed_cases(actor).where(*rest)
    if leading and cases.whereclause is not None:
        # SQLite would walk a broad filter's index instead. IS TRUE hides those indexes from it.
        cases = select(Case).where(cases.whereclause.is_(True))
    return cases.where(*leading)


def changed_cases(actor: Actor, since: Iterable[Condition], rest: Iterable[Condition]) -> Select[Case]:
    """The same, through an index on the time of change: the clinic's, or a narrowed key's own."""
    return listed_cases(actor).where(*since, *(each.is_(True) for each in rest))


def of_patients(condition: Condition) -> Condition:
    return Case.lesion_id.in_(select(Lesion.id).where(Lesion.patient_id.in_(main_ids(condition))))


def _matching(actor: Actor, where: CaseFilter) -> Select[Case]:
    if where.mine:
        actor = actor.model_copy(update={"own_cases_only": True})
    sought = list(_sought(where))
    changed = [Case.updated_at >= where.changed_since] if where.changed_since else []
    if changed and not sought:
        return changed_cases(actor, changed, _broad(where))
    return cases_led_by(actor, sought, [*changed, *_broad(where)])


def _broad(where: CaseFilter) -> Iterator[Condition]:
    for name, value in where.model_dump(
        include={"standing", "status", "outcome", "urgency"}, exclude_none=True
    ).items():
        yield getattr(Case, name) == value
    if where.min_cancer_risk is not None:
        yield Case.cancer_risk >= where.min_cancer_risk
    if where.max_cancer_risk is not None:
        yield Case.cancer_risk <= where.max_cancer_risk
    if where.created_since:
        yield Case.created_at >= where.created_since
    if where.created_before:
        yield Case.created_at < where.created_before


def _sought(where: CaseFilter) -> Iterator[Condition]:
    """The filters that match only a few cases."""
    if where.external_id:
        yield Case.external_id == where.external_id
    if where.lesion_id:
        yield Case.lesion_id == where.lesion_id
    if where.patient_id:
        yield of_patients(Patient.id == where.patient_id)
    if isinstance(where, CaseSearch) and where.patient_identifier:
        yield of_patients(Patient.search_key == search_key(where.patient_identifier))
