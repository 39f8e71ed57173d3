"""Rendering a template, and redirecting."""

import math
from urllib.parse import quote, unquote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.chart.details import Consent, Duration, History, Symptom
from app.chart.risk_scale import explain_risk, scale_position
from app.chart.terms import Action
from app.http.cookies import csrf_token, set_cookie
from app.http.dependencies import clinic_of
from app.pages.web.assets import static_url
from app.pages.web.filters import FILTERS
from app.pages.web.navigation import navigation_for
from app.platform.folders import TEMPLATES
from ml.photos.decode import MAX_BYTES
from ml.schemas.presentation import Concern
from ml.tables.image_names import IMAGE_SUFFIXES
from ml.vocabulary import (
    CANCERS,
    DIAGNOSES,
    FINDINGS,
    Diagnosis,
    Ethnicity,
    Geography,
    Invasion,
    Margins,
    Pathology,
    Sex,
    Side,
    Site,
)

_FLASH_COOKIE = "lesionwise_flash"


def query_with(request: Request, path: str | None = None, /, **changes: object) -> str:
    """This page's address with some of its query changed; None removes a parameter."""
    query = {name: value for name, value in {**request.query_params, **changes}.items() if value is not None}
    return f"{path or request.url.path}?{urlencode(query)}".removesuffix("?")


templates = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update(FILTERS)
templates.globals.update(
    {
        terms.__name__: terms
        for terms in (
            Action,
            Diagnosis,
            Duration,
            Symptom,
            Ethnicity,
            Geography,
            Invasion,
            Margins,
            Pathology,
            Sex,
            Side,
            Site,
        )
    },
    static=static_url,
    query_with=query_with,
    bundle_in_use=lambda request: clinic_of(request).model.current().assessor.bundle,
    scale_position=scale_position,
    explain_risk=explain_risk,
    CANCERS=CANCERS,
    FINDINGS=FINDINGS,
    CONCERNS={name: field.title for name, field in Concern.model_fields.items()},
    HISTORY={name: field.title for name, field in History.model_fields.items()},
    CONSENTS={name: field.title for name, field in Consent.model_fields.items()},
    SKIN_TYPES={n: f"Fitzpatrick {roman}" for n, roman in enumerate(("I", "II", "III", "IV", "V", "VI"), 1)},
    MAX_ENTROPY=math.log(len(DIAGNOSES)),
    MAX_IMAGE_MEGABYTES=MAX_BYTES >> 20,
    IMAGE_TYPES=",".join(["image/*", *sorted(IMAGE_SUFFIXES)]),
)


def from_htmx(request: Request) -> bool:
    return "HX-Request" in request.headers


def render(request: Request, template: str, /, **context: object) -> Response:
    actor = getattr(request.state, "actor", None)
    flash = "" if from_htmx(request) else unquote(request.cookies.get(_FLASH_COOKIE, ""))
    response = HTMLResponse(
        templates.get_template(template).render(
            request=request,
            actor=actor,
            navigation=actor and navigation_for(actor, request.url.path),
            csrf_token=csrf_token(request),
            flash=flash,
            **context,
        )
    )
    if flash:
        response.delete_cookie(_FLASH_COOKIE)
    return response


def redirect(request: Request, path: str, *, flash: str | None = None) -> Response:
    """`flash` is shown once on the next page. It travels in a cookie, so it must hold no patient data."""
    response = (
        Response(status_code=204, headers={"HX-Redirect": path})
        if from_htmx(request)
        else RedirectResponse(path, 303)
    )
    if flash:
        set_cookie(request, response, _FLASH_COOKIE, quote(flash))
    return response
