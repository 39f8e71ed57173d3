"""The admin's view of the referral service: turnaround, practices and the queue's rules."""

from uuid import UUID
from zoneinfo import available_timezones

from fastapi import Request, Response

from app.access.accounts.schemas import PracticeChange
from app.access.local.practices import rename_practice
from app.chart.queue_rules import QueueRules, Weekday
from app.chart.review import settings
from app.features.dashboard.schemas import DashboardQuery
from app.features.dashboard.workload import read_workload
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import page_router
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.errors import Conflict, Invalid

router = page_router()
_PATH = "/admin/referrals"


@router.get(_PATH)
def referrals_page(request: Request, clinic: ThisClinic, _actor: Admin, query: QueryFields) -> Response:
    period = query.parse(DashboardQuery)
    return render(
        request,
        "review/service.html",
        days=period.days,
        workload=read_workload(clinic, query=period),
        rules=settings.read_rules(clinic),
        weekdays=Weekday,
        zones=sorted(available_timezones()),
    )


@router.post(_PATH)
def change_rules(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    if form.text("opened_on") != settings.read_rules(clinic).model_dump_json():
        raise Conflict("Someone has changed these rules meanwhile. Reload to see their change first.")
    if not form.text("working_days[]"):  # a browser sends nothing for unticked boxes
        raise Invalid("Tick at least one day.", field="working_days")
    rules = form.parse(QueueRules, holidays=form.text("holidays").replace(",", " ").split())
    settings.change_rules(clinic, actor, new=rules)
    return redirect(request, _PATH, flash="The rules are saved.")


@router.post(_PATH + "/practices/{practice_id}")
def rename(
    request: Request, clinic: ThisClinic, actor: Admin, practice_id: UUID, form: FormFields
) -> Response:
    rename_practice(clinic, actor, practice_id=practice_id, change=form.parse(PracticeChange))
    return redirect(request, _PATH, flash="The practice is renamed.")
