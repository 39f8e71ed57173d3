"""A launch from an EHR's chart: there and back, a first login if one is needed, and on to the visit."""

from uuid import UUID

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from app.access.accounts.actor import Actor
from app.access.ehr import links
from app.access.ehr.launching import LaunchRequest, authorization_url, launching_ehr
from app.access.ehr.schemas import NewLink
from app.access.local import logins
from app.chart.patients.identity import PROFILE_MISMATCH
from app.features.ehr.arrival import Arrival, asking_ehr, launch_expired
from app.features.ehr.opening import leave_patient, open_chart, return_to_visit
from app.features.ehr.write_backs import retry_visit
from app.http.dependencies import ThisClinic
from app.http.framing import note_launch, remember_launch
from app.http.logins import ThisCaller, keep_attempt, kept_attempt, set_login_cookies
from app.http.permissions import PUBLIC, Clinician, Staff, identify
from app.http.routing import page_router
from app.http.urls import LAUNCH_CALLBACK_PATH, LAUNCH_PATH, public_url
from app.pages.web.forms import FormFields
from app.pages.web.responses import from_htmx, redirect, render
from app.platform.clinic import Clinic
from app.platform.errors import BadRequest, Conflict, Forbidden

router = page_router()
_ATTEMPT_COOKIE = "lesionwise_launch_attempt"


@router.get(LAUNCH_PATH, dependencies=[PUBLIC])
def start_launch(request: Request, clinic: ThisClinic, iss: str = "", launch: str = "") -> Response:
    note_launch(request)
    if not (iss and launch):
        raise BadRequest("Open Lesionwise from a patient's chart in the EHR.", code="no_launch")
    ehr, attempt = launching_ehr(clinic, iss), LaunchRequest(iss)
    if actor := identify(request):
        leave_patient(clinic, actor)
    with asking_ehr():
        url = authorization_url(
            ehr, attempt, launch=launch, callback=public_url(request, LAUNCH_CALLBACK_PATH)
        )
    response = RedirectResponse(url, 303)
    keep_attempt(request, response, _ATTEMPT_COOKIE, attempt)  # a later launch replaces it
    remember_launch(request, response)
    return response


@router.get(LAUNCH_CALLBACK_PATH, dependencies=[PUBLIC])
def finish_launch(
    request: Request, clinic: ThisClinic, caller: ThisCaller, state: str = "", code: str = ""
) -> Response:
    note_launch(request)
    if (attempt := kept_attempt(request, _ATTEMPT_COOKIE, LaunchRequest, state)) is None:
        raise launch_expired()
    if not code:
        raise Forbidden("The launch was cancelled, or the EHR refused it.", code="launch_refused")
    arrival = Arrival.of(clinic, attempt, code=code, callback=public_url(request, LAUNCH_CALLBACK_PATH))
    # Never whoever is logged in already, since clinic computers are shared.
    token = links.sign_in_from(
        clinic,
        ehr_id=arrival.ehr_id,
        ehr_user=arrival.ehr_user,
        verified_email=arrival.verified_email,
        caller=caller,
    )
    if token:
        response = set_login_cookies(
            request, _open(request, clinic, _actor_of(clinic, token), arrival), caller, token
        )
    else:
        logins.sign_out(clinic, token=caller.login or "")
        response = render(request, "ehr/link.html", arrival=arrival, seal=arrival.sealed(clinic))
    response.delete_cookie(_ATTEMPT_COOKIE)
    return response


@router.post("/ehr/link", dependencies=[PUBLIC])
def link_and_open(request: Request, clinic: ThisClinic, caller: ThisCaller, form: FormFields) -> Response:
    arrival = Arrival.unsealed(clinic, form.text("seal"))
    token = logins.sign_in(clinic, email=form.text("email"), password=form.text("password"), caller=caller)
    actor = _actor_of(clinic, token)
    links.link_user(
        clinic, actor, ehr_id=arrival.ehr_id, new=NewLink(ehr_user=arrival.ehr_user, user_id=actor.id)
    )
    return set_login_cookies(request, _open(request, clinic, actor, arrival), caller, token)


@router.post("/ehr/open")
def open_after_all(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    arrival = Arrival.unsealed(clinic, form.text("seal"))
    arrival.patient = arrival.patient.model_copy(update={"confirmed": form.text("confirmed") == "true"})
    return _open(request, clinic, actor, arrival)


@router.post("/visits/{visit_id}/ehr/return", status_code=204)
def confirm_patient(clinic: ThisClinic, actor: Clinician, visit_id: UUID) -> None:
    return_to_visit(clinic, actor, visit_id=visit_id)


@router.post("/visits/{visit_id}/ehr/retry", status_code=204)
def send_letter_again(clinic: ThisClinic, actor: Staff, visit_id: UUID) -> None:
    retry_visit(clinic, actor, visit_id=visit_id)


def _actor_of(clinic: Clinic, token: str) -> Actor:
    if (actor := logins.actor_for_login(clinic, token=token)) is None:
        raise launch_expired()
    return actor


def _open(request: Request, clinic: Clinic, actor: Actor, arrival: Arrival) -> Response:
    try:
        path = open_chart(clinic, actor, arrival)
    except Conflict as difference:
        return render(
            request,
            "ehr/difference_card.html" if from_htmx(request) else "ehr/difference.html",
            patient=arrival.patient,
            message=difference.message,
            can_confirm=difference.code == PROFILE_MISMATCH,
            seal=arrival.sealed(clinic),
        )
    return redirect(
        request,
        path,
        flash="The EHR gives only part of the birth date. Enter it in the patient's record."
        if arrival.lacks_age
        else None,
    )
