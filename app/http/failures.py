"""Turning any exception into an AppError, and rendering that as a page, a problem or an OperationOutcome."""

import errno
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException

from app.http.cookies import set_csrf_cookie
from app.platform.errors import AppError, Invalid, NotFound, TooLarge, Unavailable
from app.platform.logs import describe_without_data

log = logging.getLogger("lesionwise.errors")
Renderer = Callable[[Request, AppError], Response]
_HTTP_CODES = {404: NotFound.code, 405: "method_not_allowed", 408: "request_timeout", 413: TooLarge.code}
_NO_SUCH_ADDRESS = "There is nothing at this address."


@dataclass(frozen=True)
class FailureHandler:
    renderers: Mapping[str, Renderer]  # by path prefix; the first that matches is used

    def __call__(self, request: Request, raised: Exception) -> Response:
        error = _as_app_error(raised)
        if isinstance(error, Unavailable):
            if error.code != "busy":  # one line, since in an outage every request ends here
                log.error("%s: %s", error.code, _causes(raised))
        elif error.status >= 500:
            log.error("%s\n%s", error.code, describe_without_data(raised))
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        render = next(render for prefix, render in self.renderers.items() if path.startswith(prefix))
        response = render(request, error)
        if isinstance(raised, HTTPException):
            response.headers.update(raised.headers or {})
        return set_csrf_cookie(request, response)


def _as_app_error(raised: Exception) -> AppError:
    match raised:
        case AppError():
            return raised
        case RequestValidationError():
            if any(error["loc"][0] == "path" for error in raised.errors()):
                return NotFound(_NO_SUCH_ADDRESS)
            return Invalid.from_pydantic({**error, "loc": error["loc"][1:]} for error in raised.errors())
        case HTTPException(__cause__=AppError() as refusal):
            return refusal
        case HTTPException(status_code=503):
            return Unavailable(raised.detail, code="busy")
        case HTTPException(__cause__=OSError()) | OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return Unavailable("The server's disk is full. Tell your administrator.", code="disk_full")
        case HTTPException(status_code=status):
            message = _NO_SUCH_ADDRESS if status == 404 else raised.detail
            error = AppError(message, code=_HTTP_CODES.get(status, "bad_request"))
            error.status = status
            return error
        case OperationalError() | PoolTimeoutError():
            return Unavailable(
                "The database is full or cannot be reached. Try again, or tell your administrator.",
                code="database_unavailable",
            )
    return AppError("Something went wrong on the server. Try again, or tell your administrator.")


def _causes(error: BaseException) -> str:
    name = f"{type(error).__module__}.{type(error).__qualname__}"
    return f"{name}, from {_causes(error.__cause__)}" if error.__cause__ else name
