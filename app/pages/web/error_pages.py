"""An error for a browser: a notice in the form that htmx sent, or else a whole page."""

from urllib.parse import urlencode

from fastapi import Request, Response

from app.chart.patients.identity import PROFILE_MISMATCH
from app.chart.withholding import Withheld
from app.http.cookies import CSRF_HEADER, csrf_token
from app.pages.web.responses import from_htmx, query_with, redirect, render
from app.platform.errors import AppError, NotSignedIn

_HEADINGS = {
    403: ("You cannot do this", "lock"),
    404: ("Not found", "search"),
    503: ("Try again in a moment", "clock"),
}


def error_page(request: Request, error: AppError) -> Response:
    if isinstance(error, NotSignedIn) and not from_htmx(request):
        wanted = query_with(request) if request.method == "GET" else "/"
        return redirect(request, "/login" if wanted == "/" else f"/login?{urlencode({'next': wanted})}")
    if isinstance(error, Withheld) and request.url.path == f"/cases/{error.case_id}":
        return redirect(request, f"/queue/{error.case_id}")
    heading, icon = _HEADINGS.get(error.status, ("That did not work", "circle-alert"))
    response = render(
        request,
        "problems.html" if from_htmx(request) else "error.html",
        heading=heading,
        icon=icon,
        can_confirm=error.code == PROFILE_MISMATCH,
        message="Please correct this and try again." if error.fields else error.message,
        fields={field.field: field.message for field in error.fields},
    )
    response.status_code = error.status
    response.headers.update({**error.headers, CSRF_HEADER: csrf_token(request)})
    return response
