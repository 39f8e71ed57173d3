"""Reading cases and their images. Every read is audited before anything is returned."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from uuid import UUID

from sqlalchemy import ColumnElement, Select, select

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import find_case, visible_cases
from app.chart.cases.models import Case
from app.chart.cases.shown_images import shown_jpeg
from app.chart.patients.models import Lesion, Patient
from app.chart.schemas.cases import CaseFilter, CaseSearch, CaseView
from app.platform.clinic import Clinic
from app.platform.errors import NotFound
from app.platform.storage.paging import Page, fetch_page

Condition = ColumnElement[bool]


def read_case(clinic: Clinic, actor: Actor, *, case_id: UUID) -> CaseView:
    with clinic.db.read() as session:
        case = find_case(session, actor, case_id)
    return show_cases(clinic, actor, [case], action="case.viewed")[0]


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


def read_image(
    clinic: Clinic, actor: Actor, *, case_id: UUID, image_id: UUID | None = None, max_side: int | None = None
) -> bytes:
    """A JPEG without metadata; of the image last assessed unless another is named."""
    with clinic.db.read() as session:
        case = find_case(session, actor, case_id)
    image_id = image_id or case.latest.image_id
    if image_id not in {image.id for image in case.images}:
        raise NotFound("This case has no such image.")
    with clinic.db.write() as session:
        audit(session, actor, "case.image_viewed", subject_id=case.id, image_id=str(image_id))
    return shown_jpeg(clinic.images, image_id, max_side)


def show_cases(
    clinic: Clinic, actor: Actor, cases: Sequence[Case], *, action: str = "case.listed"
) -> list[CaseView]:
    audit_reads(clinic, actor, [case.id for case in cases], action=action)
    return [CaseView.of(case) for case in cases]


def audit_reads(clinic: Clinic, actor: Actor, case_ids: Collection[UUID], *, action: str) -> None:
    if case_ids:
        with clinic.db.write() as session:
            for case_id in case_ids:
                audit(session, actor, action, subject_id=case_id)


def cases_led_by(actor: Actor, leading: Sequence[Condition], rest: Iterable[Condition]) -> Select[Case]:
    """The visible cases that meet every condition, found through an index of the leading ones, if any."""
    cases = visible_cases(actor).where(*rest)
    if leading and cases.whereclause is not None:
        # SQLite would walk a broad filter's index instead. IS TRUE hides those indexes from it.
        cases = select(Case).where(cases.whereclause.is_(True))
    return cases.where(*leading)


def changed_cases(actor: Actor, since: Iterable[Condition], rest: Iterable[Condition]) -> Select[Case]:
    """The same, through an index on the time of change: the clinic's, or a narrowed key's own."""
    return visible_cases(actor).where(*since, *(each.is_(True) for each in rest))


def of_patients(condition: Condition) -> Condition:
    return Case.lesion_id.in_(select(Lesion.id).join(Patient).where(condition))


def _matching(actor: Actor, where: CaseFilter) -> Select[Case]:
    if where.mine:
        actor = actor.model_copy(update={"own_cases_only": True})
    sought = list(_sought(where))
    changed = [Case.updated_at >= where.changed_since] if where.changed_since else []
    if changed and not sought:
        return changed_cases(actor, changed, _broad(where))
    return cases_led_by(actor, sought, [*changed, *_broad(where)])


def _broad(where: CaseFilter) -> Iterator[Condition]:
    for name, value in where.model_dump(include={"status", "outcome", "urgency"}, exclude_none=True).items():
        yield getattr(Case, name) == value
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
        yield of_patients(Patient.identifier == where.patient_identifier)
