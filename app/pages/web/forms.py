"""From a browser's form or query to the model that a service takes."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json
from starlette.datastructures import ImmutableMultiDict, UploadFile

from app.platform.errors import Invalid

Model = TypeVar("Model", bound=BaseModel)
_MAX_DEPTH = 4
_PLAIN_WORDS = {
    "missing": "This is required.",
    "int_parsing": "Enter a whole number.",
    "float_parsing": "Enter a number.",
}


@dataclass(frozen=True)
class Fields:
    sent: ImmutableMultiDict[str, Any]

    def text(self, name: str) -> str:
        """Exactly as typed, which a password needs."""
        value = self.sent.get(name)
        return value if isinstance(value, str) else ""

    def json(self, name: str) -> Any:
        """What was pasted, or None."""
        try:
            return from_json(self.text(name).strip() or "null")
        except ValueError as error:
            raise Invalid(f"This is not JSON: {error}.", field=name) from None

    def file(self, name: str) -> UploadFile:
        if upload := self.optional_file(name):
            return upload
        raise Invalid("Choose a file first.", code="no_file", field=name)

    def optional_file(self, name: str) -> UploadFile | None:
        upload = self.sent.get(name)
        return upload if isinstance(upload, UploadFile) and upload.filename else None

    def parse(self, model: type[Model], **fixed: object) -> Model:
        """`a.b` nests and `a[]` makes a list. Blank fields, and names the model lacks, are left out."""
        entered: dict[str, Any] = {}
        for name, value in self.sent.multi_items():
            path = name.removesuffix("[]").split(".", _MAX_DEPTH)
            if path[0] in model.model_fields and isinstance(value, str) and value.strip():
                _insert(entered, path, value.strip(), in_list=name.endswith("[]"))
        try:
            return model.model_validate(entered | fixed)
        except ValidationError as error:
            raise Invalid.from_pydantic(map(_in_plain_words, error.errors())) from None


def _in_plain_words(error: ErrorDetails) -> dict[str, object]:
    message = re.sub(r"^(Input|String) should", "This should", error["msg"]).removesuffix(".")
    return {**error, "msg": _PLAIN_WORDS.get(error["type"], f"{message}.")}


def _insert(entered: dict[str, Any], path: list[str], value: str, *, in_list: bool) -> None:
    name, *deeper = path
    empty: object = {} if deeper else [] if in_list else value
    place = entered.setdefault(name, empty)
    if type(place) is not type(empty) or (isinstance(place, str) and place != value):
        raise Invalid("This was sent twice, with different values.", field=name)
    if isinstance(place, dict):
        _insert(place, deeper, value, in_list=in_list)
    elif isinstance(place, list):
        place.append(value)


async def _form(request: Request) -> AsyncIterator[Fields]:
    async with request.form() as form:
        yield Fields(form)


async def _query(request: Request) -> Fields:
    return Fields(request.query_params)


FormFields = Annotated[Fields, Depends(_form)]
QueryFields = Annotated[Fields, Depends(_query)]
