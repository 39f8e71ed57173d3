"""An image and its case, sent as multipart or as JSON with base64."""

from collections.abc import Callable
from typing import IO, Annotated, Any, TypeVar, cast

from fastapi import Request
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import FormData, UploadFile

from app.chart.schemas.entries import NewCase
from app.http.cookies import CSRF_FIELD
from app.http.dependencies import clinic_of
from app.http.large_json import Base64File, media_type_of, read_json, spooled_body
from app.platform.errors import Invalid, TooLarge, UnsupportedType
from ml.schemas.presentation import InputModel

Result = TypeVar("Result")
_JSON = "application/json"
_MAX_CASE_BYTES = 2**20
_IMAGE = "The dermoscopic image, of up to 50 MB."
_CONTEXT = "A photo of where the lesion lies. It is stored, and never assessed."


class ImageUpload(InputModel):
    image: Annotated[Base64File, Field(description=f"{_IMAGE} In base64.")]


class CaseUpload(ImageUpload):
    case: NewCase = NewCase()


class FullUpload(CaseUpload):
    context_image: Annotated[Base64File | None, Field(description=f"{_CONTEXT} In base64.")] = None


Upload = TypeVar("Upload", bound=ImageUpload)


def openapi_body(kind: type[ImageUpload]) -> dict[str, Any]:
    """The OpenAPI request body, which FastAPI cannot derive for two encodings."""
    file = {"type": "string", "format": "binary"}
    every_part = {
        "image": {**file, "description": _IMAGE},
        "case": _reference(NewCase),
        "context_image": {**file, "description": _CONTEXT},
    }
    parts = {name: every_part[name] for name in kind.model_fields}
    encoding = {"case": {"contentType": _JSON}} if "case" in parts else {}
    form = {"type": "object", "properties": parts, "required": ["image"], "additionalProperties": False}
    content = {
        "multipart/form-data": {"schema": form, "encoding": encoding},
        _JSON: {"schema": _reference(kind)},
    }
    return {"requestBody": {"required": True, "content": content}}


async def with_upload(request: Request, kind: type[Upload], work: Callable[[Upload], Result]) -> Result:
    """Run `work` on the upload, in the inference gate. The image is not read into memory until then."""
    gate, media_type = clinic_of(request).gate, media_type_of(request)
    if media_type == _JSON:
        async with spooled_body(request) as body:
            return await gate.run(lambda: work(_from_json(kind, body)))
    if media_type != "multipart/form-data":
        raise UnsupportedType(f"Send the image as multipart/form-data, or in base64 as {_JSON}.")
    async with request.form() as form:
        parts = await _from_form(kind, form)
        return await gate.run(lambda: work(_loaded(kind, parts)))


def _loaded(kind: type[Upload], parts: dict[str, UploadFile | NewCase]) -> Upload:
    read: dict[str, Any] = {
        name: part.file.read() if isinstance(part, UploadFile) else part for name, part in parts.items()
    }
    return cast(Upload, kind.model_construct(**read))


def _from_json(kind: type[Upload], body: IO[bytes]) -> Upload:
    try:
        return kind.model_validate(read_json(body))
    except ValidationError as error:
        # A field has the same path whichever way the case was sent.
        raise Invalid.from_pydantic(
            {**fault, "loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors(include_input=False)
        ) from None


async def _from_form(kind: type[ImageUpload], form: FormData) -> dict[str, UploadFile | NewCase]:
    parts: dict[str, UploadFile | NewCase] = {}
    for name, part in form.multi_items():
        if name == CSRF_FIELD or (name == "context_image" and part == ""):
            continue
        if name not in kind.model_fields or name in parts:
            raise Invalid(f"Send only these parts, once each: {', '.join(kind.model_fields)}.", field=name)
        if name == "case":
            parts[name] = await _case_in(part)
        elif isinstance(part, UploadFile):
            parts[name] = part
        else:
            raise Invalid("Send this part as a file, with a file name.", field=name)
    if "image" not in parts:
        raise Invalid("Send the image as a file, in the part named `image`.", field="image")
    return parts


async def _case_in(part: UploadFile | str) -> NewCase:
    text = part if isinstance(part, str) else await part.read(_MAX_CASE_BYTES + 1)
    if len(text) > _MAX_CASE_BYTES:
        raise TooLarge("The case is larger than 1 MB.", field="case")
    return NewCase.from_json(text)


def _reference(model: type[BaseModel]) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{model.__name__}"}
