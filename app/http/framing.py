"""Living in an EHR's frame, which needs other cookies and leave to be framed."""

from fastapi import Request, Response
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders

from app.access.ehr.registry import frame_origins
from app.http.cookies import set_cookie
from app.http.dependencies import clinic_of

_LAUNCH_COOKIE = "lesionwise_launched"
_IN_FRAME, _IN_TAB = "frame", "tab"
_LAX = "SameSite=lax"


def note_launch(request: Request) -> None:
    """Before anything can fail, so that the frame can show why."""
    request.state.launched = _IN_FRAME if request.headers.get("Sec-Fetch-Dest") == "iframe" else _IN_TAB


def remember_launch(request: Request, response: Response) -> None:
    set_cookie(request, response, _LAUNCH_COOKIE, request.state.launched)


async def adapt_to_launch(request: Request, headers: MutableHeaders) -> None:
    """Changes the headers of an answer to a browser that came from an EHR."""
    launched = getattr(request.state, "launched", None) or request.cookies.get(_LAUNCH_COOKIE)
    if launched == _IN_FRAME and (cookies := headers.getlist("Set-Cookie")):
        del headers["Set-Cookie"]
        for cookie in cookies:
            # In a frame of our own site, the browser would send both kinds.
            headers.append("Set-Cookie", f"{cookie.partition('=')[0]}=; Max-Age=0; Path=/")
            # The browser keeps a partitioned cookie for this EHR's frames alone, so no other site can use it.
            headers.append(
                "Set-Cookie",
                cookie.replace("; Secure", "").replace(_LAX, "SameSite=None; Secure; Partitioned"),
            )
    is_page = headers.get("Content-Type", "").startswith("text/html") and "HX-Request" not in request.headers
    if launched and is_page and (origins := await _origins(request)):
        policy = headers["Content-Security-Policy"]
        headers["Content-Security-Policy"] = policy.replace(
            "frame-ancestors 'none'", f"frame-ancestors {' '.join(origins)}"
        )


async def _origins(request: Request) -> list[str]:
    try:
        return await run_in_threadpool(frame_origins, clinic_of(request))
    except SQLAlchemyError:  # the page that says so must still be sent
        return []
