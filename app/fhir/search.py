"""Reading and searching. Both start from the caller's visible cases, and audit each case shown."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Select, func, literal, or_, select, tuple_
from sqlalchemy.orm import InstrumentedAttribute

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.models import Case
from app.chart.reading import audit_reads, cases_led_by, changed_cases, read_image, unaudited_views
from app.chart.schemas.cases import CaseView
from app.fhir.elements import Json, address_of
from app.fhir.parameters import case_with_image
from app.fhir.patients import with_records
from app.fhir.query import MAX_COUNT, Position, Query
from app.fhir.resource_types import (
    CASE_RESOURCE_TYPES,
    PATIENT,
    RESOURCE_TYPES,
    CaseResourceType,
    CatalogueResourceType,
    ResourceType,
)
from app.fhir.subjects import device
from app.platform.clinic import Clinic
from app.platform.errors import BadRequest, NotFound

_PAST_EVERY_ID = "~"  # sorts after any resource id
_MOST_CASES_COUNTED = 1000  # when their resources have to be built to be counted


@dataclass(frozen=True)
class SearchResult:
    matches: list[Json]
    included: list[Json] = field(default_factory=list)
    last: Position | None = None  # where the next page starts, if there may be one
    total: int | None = None  # if nothing else was asked for


def read_resource(clinic: Clinic, actor: Actor | None, *, kind: ResourceType, resource_id: str) -> Json:
    for built in search(clinic, actor, query=_with_ids(kind, [resource_id]), action="viewed").matches:
        return built
    raise NotFound(f"There is no such {kind.name}.")


def read_binary(clinic: Clinic, actor: Actor, *, binary_id: UUID) -> bytes | None:
    """The JPEG of the image with this id, or None if it is a case's id and so names its report."""
    named = or_(Case.id == binary_id, case_with_image([str(binary_id)]))
    with clinic.db.read() as session:
        case = session.scalar(cases_led_by(actor, [named], []))
    if case is None:
        raise NotFound("There is no such Binary.")
    return None if case.id == binary_id else read_image(clinic, actor, case_id=case.id, image_id=binary_id)


def search(clinic: Clinic, actor: Actor | None, *, query: Query, action: str = "listed") -> SearchResult:
    kind = RESOURCE_TYPES[query.kind.name]
    if isinstance(kind, CatalogueResourceType):
        every = [built for built in kind.every(clinic) if query.admits(built)]
        return SearchResult([], total=len(every)) if query.only_total else SearchResult(every)
    assert actor is not None  # only a catalogue can be public
    if query.only_total:
        return SearchResult([], total=_total(clinic, actor, kind, replace(query, after=None)))
    page, last = _page(clinic, actor, kind, query)
    cases = {case.id: case for case, _ in page}
    _audit(clinic, actor, kind, list(cases.values()), action)
    matches = [built for _, built in page]
    if kind is PATIENT:
        matches = with_records(clinic, actor, matches)
    wanted = {
        address
        for built in matches
        for name, target in query.included
        for address in _references(built.get(name))
        if target in ("", address.partition("/")[0])
    }
    return SearchResult(matches, list(_included(clinic, actor, wanted, list(cases.values()))), last)


def _audit(clinic: Clinic, actor: Actor, kind: ResourceType, cases: list[CaseView], action: str) -> None:
    """A quick case's Patient has no record, so reading it counts as reading the case."""
    patient_ids = {case.id: case.patient.id for case in cases if kind is PATIENT and case.patient.id}
    audit_reads(
        clinic, actor, [case.id for case in cases if case.id not in patient_ids], action=f"case.{action}"
    )
    if patient_ids:
        with clinic.db.write() as session:
            for patient_id in patient_ids.values():
                audit(session, actor, f"patient.{action}", subject_id=patient_id)


def _total(clinic: Clinic, actor: Actor, kind: CaseResourceType, query: Query) -> int:
    with clinic.db.read() as session:
        if kind.one_per_case and not query.predicates:
            matching = _matching(actor, kind, query).with_only_columns(Case.id).subquery()
            return session.scalars(select(func.count()).select_from(matching)).one()
        cases = session.scalars(_in_order(actor, kind, query, _MOST_CASES_COUNTED + 1)).all()
    if len(cases) > _MOST_CASES_COUNTED:
        message = (
            f"{kind.name} is counted in at most {_MOST_CASES_COUNTED:,} cases. Name a patient or a period."
        )
        raise BadRequest(message, code="too_costly")
    views = unaudited_views(clinic, actor, cases)
    return sum(query.admits(built) for case in views for built in kind.of_case(case))


def _with_ids(kind: ResourceType, ids: list[str]) -> Query:
    parameter = kind.parameters["_id"]
    selective = [parameter.where(ids)] if parameter.where else []
    return Query(kind, selective, predicates=[lambda built: built["id"] in ids], count=len(ids), sort="-date")


def _page(
    clinic: Clinic, actor: Actor, kind: CaseResourceType, query: Query
) -> tuple[list[tuple[CaseView, Json]], Position | None]:
    """Only so many cases are examined, so a rare code can give a short page that is not the last."""
    page, last = _page_among(clinic, actor, kind, query, limit=2 + query.count)
    if query.predicates and last and last.resource_id == _PAST_EVERY_ID:  # the first few did not fill it
        return _page_among(clinic, actor, kind, query, limit=2 + MAX_COUNT)
    return page, last


def _page_among(
    clinic: Clinic, actor: Actor, kind: CaseResourceType, query: Query, *, limit: int
) -> tuple[list[tuple[CaseView, Json]], Position | None]:
    with clinic.db.read() as session:
        rows = session.execute(_in_order(actor, kind, query, limit)).all()
    page: list[tuple[CaseView, Json]] = []
    last = None
    times = {row.id: time for row, time in rows}
    for case in unaudited_views(clinic, actor, [row for row, _ in rows]):
        time = times[case.id]
        shown = query.after.resource_id if query.after and query.after[:2] == (time, case.id) else ""
        for built in sorted(kind.of_case(case), key=lambda built: built["id"]):
            if built["id"] > shown and query.admits(built):
                if len(page) == query.count:
                    return page, last
                page.append((case, built))
                last = Position(time, case.id, built["id"])
    return page, Position(rows[-1][1], rows[-1][0].id, _PAST_EVERY_ID) if len(rows) == limit else None


def _in_order(actor: Actor, kind: CaseResourceType, query: Query, limit: int) -> Select[Case, Any]:
    column = _time_sorted_by(query)
    order = (column.desc(), Case.id.desc()) if query.sort.startswith("-") else (column, Case.id)
    # The ids are selected first, without joins, so that SQLite can stop at the limit and sort few rows.
    ids = _matching(actor, kind, query).with_only_columns(Case.id).order_by(*order).limit(limit)
    return select(Case, column).where(Case.id.in_(ids.correlate(None))).order_by(*order)


def _matching(actor: Actor, kind: CaseResourceType, query: Query) -> Select[Case]:
    column = _time_sorted_by(query)
    key, resumed = tuple_(column, Case.id), []
    if after := query.after:
        start = tuple_(literal(after.time, column.type), literal(after.case_id, Case.id.type))
        resumed.append(key <= start if query.sort.startswith("-") else key >= start)
    if query.selective:
        cases = cases_led_by(actor, query.selective, [*query.changed, *query.broad, *resumed])
    elif column is Case.updated_at:
        cases = changed_cases(actor, [*query.changed, *resumed], query.broad)
    else:
        cases = cases_led_by(actor, [], [*query.changed, *query.broad, *resumed])
    return cases.where(kind.among(actor))


def _time_sorted_by(query: Query) -> InstrumentedAttribute[datetime]:
    return Case.updated_at if "_lastUpdated" in query.sort else Case.created_at


def _references(element: object) -> Iterator[str]:
    match element:
        case {"reference": str(address)}:
            yield address
        case {"link": link}:
            yield from _references(link)
        case list():
            for item in element:
                yield from _references(item)


def _included(clinic: Clinic, actor: Actor, addresses: set[str], cases: list[CaseView]) -> Iterator[Json]:
    if patient_ids := [address.partition("/")[2] for address in addresses if address.startswith("Patient/")]:
        yield from search(clinic, actor, query=_with_ids(PATIENT, patient_ids)).matches
    names = {address.partition("/")[0] for address in addresses}
    offered = [device(version) for version in sorted({case.assessment.model_version for case in cases})]
    for kind in CASE_RESOURCE_TYPES:
        if kind.name in names and kind is not PATIENT:
            offered += [built for case in cases for built in kind.of_case(case)]
    yield from (built for built in offered if address_of(built) in addresses)
