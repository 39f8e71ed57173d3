"""An image and its case, sent as multipart or as JSON with base64."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import FormData, UploadFile

from app.cases.schemas import NewCase
from app.errors import Invalid, TooLarge, UnsupportedType
from app.http.body_limit import TAKES_IMAGE, BodyLimit
from app.http.cookies import CSRF_FIELD
from app.http.dependencies import clinic_of
from app.http.large_json import IMAGE_IN_JSON, Base64File, media_type_of, read_json, spooled_body
from ml.presentation import Entered

Result = TypeVar("Result")
_JSON = "application/json"
_MAX_CASE_BYTES = 2**20
_IMAGE = "The dermoscopic image, of up to 50 MB"


class ImageUpload(Entered):
    image: Annotated[Base64File, Field(description=f"{_IMAGE}, in base64.")]


class CaseUpload(ImageUpload):
    case: NewCase = NewCase()


Upload = TypeVar("Upload", bound=ImageUpload)


@dataclass(frozen=True)
class _EitherEncoding(BodyLimit):
    def enforce(self, request: Request) -> Request:
        limit = IMAGE_IN_JSON if media_type_of(request) == _JSON else TAKES_IMAGE.dependency
        return limit.enforce(request)


TAKES_UPLOAD = Depends(_EitherEncoding())


def described(kind: type[ImageUpload]) -> dict[str, Any]:
    """The OpenAPI request body, which FastAPI cannot derive for two encodings."""
    parts: dict[str, Any] = {"image": {"type": "string", "format": "binary", "description": f"{_IMAGE}."}}
    encoding = {}
    if kind is CaseUpload:
        parts["case"], encoding["case"] = _reference(NewCase), {"contentType": _JSON}
    form = {"type": "object", "properties": parts, "required": ["image"], "additionalProperties": False}
    content = {
        "multipart/form-data": {"schema": form, "encoding": encoding},
        _JSON: {"schema": _reference(kind)},
    }
    return {"requestBody": {"required": True, "content": content}}


async def with_upload(request: Request, kind: type[Upload], work: Callable[[Upload], Result]) -> Result:
    """Runs `work` through the gate. The image enters memory only when its turn comes."""
    gate, media_type = clinic_of(request).gate, media_type_of(request)
    if media_type == _JSON:
        async with spooled_body(request) as body:
            return await gate.run(lambda: work(_from_json(kind, body)))
    if media_type != "multipart/form-data":
        raise UnsupportedType(f"Send the image as multipart/form-data, or in base64 as {_JSON}.")
    async with request.form() as form:
        image, parts = await _from_form(kind, form)
        return await gate.run(lambda: work(kind.model_construct(image=image.read(), **parts)))


def _from_json(kind: type[Upload], body: IO[bytes]) -> Upload:
    try:
        return kind.model_validate(read_json(body))
    except ValidationError as error:
        # A field has the same path whichever way the case was sent.
        raise Invalid.from_pydantic(
            {**fault, "loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors(include_input=False)
        ) from None


async def _from_form(kind: type[ImageUpload], form: FormData) -> tuple[IO[bytes], dict[str, Any]]:
    for name in form:
        if name not in kind.model_fields and name != CSRF_FIELD:
            raise Invalid(f"The only parts are: {', '.join(kind.model_fields)}.", field=name)
        if len(form.getlist(name)) > 1:
            raise Invalid("This part was sent more than once.", field=name)
    if not isinstance(image := form.get("image"), UploadFile):
        raise Invalid("Send the image as a file, in the part named `image`.", field="image")
    if (case := form.get("case")) is None:
        return image.file, {}
    text = case if isinstance(case, str) else await case.read(_MAX_CASE_BYTES + 1)
    if len(text) > _MAX_CASE_BYTES:
        raise TooLarge("The case is larger than 1 MB.", field="case")
    return image.file, {"case": NewCase.from_json(text)}


def _reference(model: type[BaseModel]) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{model.__name__}"}
