"""The home page, plans and impressions, and reports."""

from datetime import datetime, timedelta
from uuid import UUID

from fastapi import Request, Response

from app.access.accounts.actor import Actor
from app.chart.care import plans, worklists
from app.chart.care.report import TITLE, read_report
from app.chart.care.worklists import MOST_COUNTED, WorkFilter, Worklist
from app.chart.reading import read_case
from app.chart.schemas.care import NewImpression, NewPlan, Seen
from app.chart.schemas.visits import VisitFilter
from app.chart.visits.reading import list_visits
from app.features.laboratory.unmatched import summarise_unmatched
from app.http.cookies import set_cookie
from app.http.dependencies import ThisClinic
from app.http.downloads import pdf_report
from app.http.permissions import Clinician
from app.http.routing import page_router
from app.http.zones import ZoneOfBrowser
from app.pages.web.forms import Fields, FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.clinic import Clinic
from app.platform.errors import Conflict
from app.platform.schemas import Instant
from ml.schemas.presentation import InputModel

router = page_router()
_MOST_VISITS = 10
_MINE_COOKIE = "lesionwise_mine"


class _OpenedAt(InputModel):
    as_of: Instant | None = None


@router.get("/")
def start_page(request: Request, actor: Clinician) -> Response:
    return redirect(request, "/home")


@router.get("/home")
def home_page(
    request: Request, clinic: ThisClinic, actor: Clinician, query: QueryFields, zone: ZoneOfBrowser
) -> Response:
    """The whole clinic's work until this user chooses otherwise, since a case may belong to a key."""
    remembered = request.cookies.get(_MINE_COOKIE) == actor.id.hex
    mine = query.parse(WorkFilter).mine if query.text("mine") else remembered
    lists = worklists.summarise_work(clinic, actor, mine=mine)
    today = datetime.now(zone).date()
    unmatched = summarise_unmatched(clinic, actor)
    visits = list_visits(clinic, actor, where=VisitFilter(unfinished=True, mine=mine, limit=_MOST_VISITS))
    response = render(
        request,
        "care/home.html",
        visits=visits,
        lists=lists,
        unmatched=unmatched,
        mine=mine,
        today=today,
        most=MOST_COUNTED,
    )
    if mine != remembered:
        set_cookie(request, response, _MINE_COOKIE, actor.id.hex if mine else "", lasts=timedelta(days=365))
    return response


@router.get("/home/{name}")
def worklist_page(
    request: Request,
    clinic: ThisClinic,
    actor: Clinician,
    name: Worklist,
    query: QueryFields,
    zone: ZoneOfBrowser,
) -> Response:
    where = query.parse(WorkFilter)
    page = worklists.list_work(clinic, actor, name=name, where=where)
    today = datetime.now(zone).date()
    return render(request, "care/worklist.html", name=name, page=page, mine=where.mine, today=today)


@router.post("/cases/{case_id}/plan")
def record_plan(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    try:
        plans.record_plan(clinic, actor, case_id=case_id, new=form.parse(NewPlan))
    except Conflict as conflict:
        return _what_changed(request, clinic, actor, case_id, form, conflict)
    return redirect(request, f"/cases/{case_id}", flash="The plan is recorded.")


@router.post("/cases/{case_id}/impression")
def record_impression(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    try:
        plans.record_impression(clinic, actor, case_id=case_id, new=form.parse(NewImpression))
    except Conflict as conflict:
        return _what_changed(request, clinic, actor, case_id, form, conflict)
    return redirect(request, f"/cases/{case_id}", flash="Your impression is recorded.")


def _what_changed(
    request: Request, clinic: Clinic, actor: Actor, case_id: UUID, form: Fields, conflict: Conflict
) -> Response:
    """Shown in the form, since reloading the page to see it would lose what was typed."""
    if conflict.code != "case_changed":
        raise conflict
    case = read_case(clinic, actor, case_id=case_id)
    refusal = render(request, "care/changed.html", case=case, as_of=form.parse(_OpenedAt).as_of)
    refusal.status_code = conflict.status
    return refusal


@router.post("/cases/{case_id}/seen")
def mark_answer_seen(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    plans.mark_seen(clinic, actor, case_id=case_id, seen=form.parse(Seen))
    return redirect(request, "/home", flash="It is marked as seen.")


@router.get("/cases/{case_id}/note")
def chart_note(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, zone: ZoneOfBrowser
) -> Response:
    return render(request, "care/note.html", report=read_report(clinic, actor, case_id=case_id, zone=zone))


@router.get("/cases/{case_id}/report")
def report_page(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, zone: ZoneOfBrowser
) -> Response:
    report = read_report(clinic, actor, case_id=case_id, zone=zone)
    return render(request, "care/report.html", report=report, title=TITLE)


@router.get("/cases/{case_id}/report.pdf")
async def download_report(
    clinic: ThisClinic, actor: Clinician, case_id: UUID, zone: ZoneOfBrowser
) -> Response:
    return await pdf_report(clinic, actor, case_id=case_id, zone=zone)
