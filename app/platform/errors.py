"""Errors that a user or integrator can act on. Pages, REST and FHIR each render them in their own form."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar, Self

from pydantic import BaseModel, Field

_MAX_FIELD_ERRORS = 100


class FieldError(BaseModel):
    field: str = Field(description="A dotted path, such as `patient.age`.")
    message: str


class AppError(Exception):
    """`code` is stable and for programs. `message` is for people, and is never logged."""

    status = 500
    code = "internal_error"
    headers: ClassVar[Mapping[str, str]] = {}

    def __init__(self, message: str, *, code: str | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.fields: Sequence[FieldError] = [FieldError(field=field, message=message)] if field else []


class BadRequest(AppError):
    status = 400
    code = "bad_request"


class NotSignedIn(AppError):
    status = 401
    code = "not_authenticated"
    headers: ClassVar[Mapping[str, str]] = {"WWW-Authenticate": "Bearer"}


class Forbidden(AppError):
    status = 403
    code = "forbidden"


class NotFound(AppError):
    status = 404
    code = "not_found"


class Conflict(AppError):
    status = 409
    code = "conflict"


class PreconditionFailed(AppError):
    status = 412
    code = "precondition_failed"


class TooLarge(AppError):
    status = 413
    code = "too_large"


class UnsupportedType(AppError):
    status = 415
    code = "unsupported_media_type"


class Invalid(AppError):
    status = 422
    code = "invalid"

    @classmethod
    def from_pydantic(cls, errors: Iterable[Mapping[str, Any]], *, whole: str = "body") -> Self:
        """`whole` names the input, for errors that belong to none of its fields."""
        fields = [
            FieldError(
                field=".".join(str(part) for part in error["loc"] if part != "[key]") or whole,
                message=error["msg"].removeprefix("Value error, "),
            )
            for error in islice(errors, _MAX_FIELD_ERRORS)
        ]
        invalid = cls("; ".join(f"{field.field}: {field.message}" for field in fields[:5]))
        invalid.fields = fields
        return invalid


class Unavailable(AppError):
    status = 503
    code = "unavailable"
    headers: ClassVar[Mapping[str, str]] = {"Retry-After": "2"}
