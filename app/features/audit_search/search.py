"""Reading the audit trail."""

from collections.abc import Collection, Iterator
from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Select, false, func, or_, select
from sqlalchemy.orm import Session, selectinload

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.access.audit.models import AuditEvent
from app.access.audit.trail import audit
from app.chart.cases.filing import CASE_ADDED, CASE_REMOVED
from app.chart.models import Case, Lesion, Patient, search_key
from app.chart.registry import joined_records, main_ids
from app.features.audit_search.schemas import (
    Action,
    AuditedAccount,
    AuditFilter,
    AuditSearch,
    EventView,
    Facets,
    Subject,
)
from app.features.audit_search.wording import in_words
from app.platform.clinic import Clinic
from app.platform.errors import Invalid
from app.platform.storage.paging import Page, fetch_page

_ACCOUNTS = select(Account.id, Account.name, Account.kind)


def search_trail(clinic: Clinic, actor: Actor, *, where: AuditFilter) -> Page[EventView]:
    """Newest first. Looking into a patient's or a case's trail is itself audited."""
    with clinic.db.read() as session:
        patient_ids = _patients(session, where)
        events, cursor = fetch_page(
            session,
            _matching(session, where, patient_ids).options(selectinload(AuditEvent.actor)),
            where,
            order=(AuditEvent.created_at, AuditEvent.id),
            descending=True,
        )
        subjects = _subjects(session, {event.subject_id for event in events if event.subject_id})
    sought = [("case", where.case_id)] if where.case_id else [("patient", each) for each in patient_ids or ()]
    if events and sought:
        with clinic.db.write() as session:
            for kind, subject_id in sought:
                audit(session, actor, f"{kind}.audit_trail_viewed", subject_id=subject_id)
    items = [
        EventView(
            id=event.id,
            created_at=event.created_at,
            actor=AuditedAccount.model_validate(event.actor) if event.actor else None,
            action=event.action,
            description=in_words(event.action),
            subject=subjects[event.subject_id] if event.subject_id else None,
            details=event.details,
        )
        for event in events
    ]
    return Page[EventView](items=items, next=cursor)


def read_facets(clinic: Clinic) -> Facets:
    with clinic.db.read() as session:
        accounts = session.execute(_ACCOUNTS.order_by(func.lower(Account.name)))
        actors = [AuditedAccount.model_validate(account) for account in accounts]
        actions = [Action(action=action, description=in_words(action)) for action in _actions(session)]
    return Facets(actors=actors, actions=sorted(actions, key=lambda action: action.description))


def case_beginning(clinic: Clinic, *, digits: str) -> UUID:
    """The one case in the trail, erased or not, whose id begins with these hexadecimal digits."""
    begins = AuditEvent.subject_id.between(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f")))
    cases = select(AuditEvent.subject_id).distinct().where(begins, AuditEvent.action.like("case.%").is_(True))
    with clinic.db.read() as session:
        match session.scalars(cases.limit(2)).all():
            case [UUID() as case_id]:
                return case_id
            case []:
                raise Invalid("No case has an id that begins like this.", field="case_id")
    raise Invalid("Two cases have ids that begin like this. Paste the whole id.", field="case_id")


def _actions(session: Session) -> Iterator[str]:
    """One step in the index for each; DISTINCT would read every event."""
    action: str | None = ""
    while action := session.scalar(select(func.min(AuditEvent.action)).where(AuditEvent.action > action)):
        yield action


def _patients(session: Session, where: AuditFilter) -> set[UUID] | None:
    """None if no patient is sought. Several issuers may use one identifier."""
    by_id = {where.patient_id} if where.patient_id else None
    if not (isinstance(where, AuditSearch) and where.patient_identifier):
        return by_id
    key = search_key(where.patient_identifier)
    named = set(session.scalars(main_ids(Patient.search_key == key)))
    return named & by_id if by_id else named


def _matching(session: Session, where: AuditFilter, patient_ids: set[UUID] | None) -> Select[AuditEvent]:
    broad: list[ColumnElement[bool]] = []
    if where.actor_id:
        broad.append(AuditEvent.actor_id == where.actor_id)
    if where.action:
        broad.append(AuditEvent.action == where.action)
    if where.since:
        broad.append(AuditEvent.created_at >= where.since)
    if where.until:
        broad.append(AuditEvent.created_at < where.until)
    subjects = [AuditEvent.subject_id == where.case_id] if where.case_id else []
    if patient_ids is not None:
        subjects.append(or_(false(), *(_about_patient(session, patient_id) for patient_id in patient_ids)))
    # IS TRUE hides the broad filters' indexes, which SQLite would otherwise walk to save a sort.
    return select(AuditEvent).where(*subjects, *(each.is_(True) if subjects else each for each in broad))


def _about_patient(session: Session, patient_id: UUID) -> ColumnElement[bool]:
    """A case's events belong to the patient under whom it was filed at the time."""
    lesions = select(Lesion.id).where(Lesion.patient_id == patient_id)
    records = {patient_id, *(each.id for each in joined_records(session, [patient_id]))}
    theirs = {*records, *session.scalars(select(Case.id).where(Case.lesion_id.in_(lesions)))}
    moves = select(AuditEvent).where(
        AuditEvent.subject_id.in_(records), AuditEvent.action.in_((CASE_ADDED, CASE_REMOVED)).is_(True)
    )
    joined_at: dict[UUID, datetime | None] = {}  # None once it has left
    stays: list[ColumnElement[bool]] = []
    for move in session.scalars(moves.order_by(AuditEvent.created_at)):
        case_id = UUID(move.details["case_id"])
        if move.action == CASE_REMOVED:
            stays.append(_since(case_id, joined_at.get(case_id)) & (AuditEvent.created_at <= move.created_at))
        joined_at[case_id] = move.created_at if move.action == CASE_ADDED else None
    stays += [_since(case_id, since) for case_id, since in joined_at.items() if since]
    return or_(AuditEvent.subject_id.in_(theirs - joined_at.keys()), *stays)


def _since(case_id: UUID, moment: datetime | None) -> ColumnElement[bool]:
    of_case = AuditEvent.subject_id == case_id
    return of_case & (AuditEvent.created_at >= moment) if moment else of_case


def _subjects(session: Session, ids: Collection[UUID]) -> dict[UUID, Subject]:
    subjects = {each: Subject(id=each, kind="other", name=None) for each in ids}
    for case_id in session.scalars(select(Case.id).where(Case.id.in_(ids))):
        subjects[case_id] = Subject(id=case_id, kind="case", name=None)
    for patient_id in session.scalars(select(Patient.id).where(Patient.id.in_(ids))):
        subjects[patient_id] = Subject(id=patient_id, kind="patient", name=None)
    for account in map(AuditedAccount.model_validate, session.execute(_ACCOUNTS.where(Account.id.in_(ids)))):
        subjects[account.id] = Subject(id=account.id, kind="account", name=account.name, account=account)
    return subjects
