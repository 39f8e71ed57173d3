"""The dashboard, and the share of cases that gets a second read."""

import math

from fastapi import Request, Response

from app.chart.care.worklists import list_feared_discharges
from app.chart.histology.results import list_missed_cancers
from app.chart.review import second_read
from app.chart.schemas.review import SecondReadSetting
from app.features.dashboard.figures import read_dashboard
from app.features.dashboard.schemas import DashboardQuery
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import page_router
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.storage.paging import Paging

router = page_router()


@router.get("/admin/dashboard")
def dashboard_page(request: Request, clinic: ThisClinic, actor: Admin, query: QueryFields) -> Response:
    chosen = query.parse(DashboardQuery)
    return render(
        request,
        "dashboard/dashboard.html",
        days=chosen.days,
        figures=read_dashboard(clinic, query=chosen),
        missed=list_missed_cancers(clinic, actor, paging=Paging(limit=5)),
        axis_top=axis_top,
    )


@router.get("/admin/dashboard/missed")
def missed_page(request: Request, clinic: ThisClinic, actor: Admin, query: QueryFields) -> Response:
    missed = list_missed_cancers(clinic, actor, paging=query.parse(Paging))
    return render(request, "dashboard/missed.html", missed=missed)


@router.get("/admin/dashboard/feared-discharges")
def feared_discharges_page(
    request: Request, clinic: ThisClinic, actor: Admin, query: QueryFields
) -> Response:
    page = list_feared_discharges(clinic, actor, paging=query.parse(Paging))
    return render(request, "dashboard/feared_discharges.html", page=page)


@router.post("/admin/dashboard/second-read")
def change_share(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    second_read.change_setting(clinic, actor, new=form.parse(SecondReadSetting))
    return redirect(request, "/admin/dashboard", flash="The share for a second read is saved.")


def axis_top(highest: float) -> int:
    """A round number no lower than `highest`, whose half is round too."""
    scale = 10 ** int(math.log10(max(highest / 2, 1)))
    return int(next(2 * half * scale for half in (1, 2, 3, 4, 5, 10) if 2 * half * scale >= highest))
