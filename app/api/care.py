from typing import Annotated
from uuid import UUID

from fastapi import Query, Response
from fastapi.responses import PlainTextResponse

from app.chart.care import plans, worklists
from app.chart.care.report import read_report
from app.chart.care.worklists import WorkFilter, Worklist, WorkSummary
from app.chart.schemas.care import NewImpression, NewPlan, Seen
from app.chart.schemas.cases import CaseView
from app.http.dependencies import ThisClinic
from app.http.downloads import PdfResponse, pdf_report
from app.http.permissions import Admin, Clinician
from app.http.routing import api_router
from app.http.zones import ZoneAskedFor
from app.platform.storage.paging import Page, Paging

router = api_router("Care")


@router.post("/cases/{case_id}/plans", status_code=201)
def record_plan(clinic: ThisClinic, actor: Clinician, case_id: UUID, new: NewPlan) -> CaseView:
    """Record what is to be done, with any recall. It signs the report, and leaves a referral in the queue.

    Discharging a case that is `feared` needs the reason in `note`, or gives 422 `reason_required`.
    """
    return plans.record_plan(clinic, actor, case_id=case_id, new=new)


@router.post("/cases/{case_id}/impressions", status_code=201)
def record_impression(clinic: ThisClinic, actor: Clinician, case_id: UUID, new: NewImpression) -> CaseView:
    """Record your own opinion. A cancer, or disagreeing with `likely_benign`, makes the case need a plan."""
    return plans.record_impression(clinic, actor, case_id=case_id, new=new)


@router.post("/cases/{case_id}/seen")
def mark_answer_seen(clinic: ThisClinic, actor: Clinician, case_id: UUID, seen: Seen) -> CaseView:
    """Take an expert's discharge, or new histology, off its list. What needs a plan stays."""
    return plans.mark_seen(clinic, actor, case_id=case_id, seen=seen)


@router.get("/cases/{case_id}/note", response_class=PlainTextResponse)
def read_chart_note(clinic: ThisClinic, actor: Clinician, case_id: UUID, zone: ZoneAskedFor) -> Response:
    """The case as plain text, for the patient's chart."""
    return PlainTextResponse(read_report(clinic, actor, case_id=case_id, zone=zone).note)


@router.get("/cases/{case_id}/report.pdf", response_class=PdfResponse)
async def read_pdf_report(
    clinic: ThisClinic, actor: Clinician, case_id: UUID, zone: ZoneAskedFor
) -> Response:
    """The case and its photo on one page."""
    return await pdf_report(clinic, actor, case_id=case_id, zone=zone)


@router.get("/worklists")
def summarise_worklists(
    clinic: ThisClinic,
    actor: Clinician,
    mine: Annotated[bool, Query(description="Only cases that the caller created.")] = False,
) -> list[WorkSummary]:
    """The home page: cancers and suspicious cases with no plan, answers, results, retakes and recalls."""
    return worklists.summarise_work(clinic, actor, mine=mine)


@router.get("/worklists/{name}")
def list_worklist(
    clinic: ThisClinic, actor: Clinician, name: Worklist, where: Annotated[WorkFilter, Query()]
) -> Page[CaseView]:
    """Recalls by date due, biopsies by time waited, and the rest by urgency and then age."""
    return worklists.list_work(clinic, actor, name=name, where=where)


@router.get("/feared-discharges")
def list_feared_discharges(
    clinic: ThisClinic, actor: Admin, paging: Annotated[Paging, Query()]
) -> Page[CaseView]:
    """Lesions discharged although cancer was feared or found, with no expert or histology to agree."""
    return worklists.list_feared_discharges(clinic, actor, paging=paging)
