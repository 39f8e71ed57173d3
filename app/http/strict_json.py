"""Standard JSON only. Python's parser also takes NaN and lone surrogates, which nothing can store."""

from codecs import BOM_UTF8
from typing import Any

from fastapi import HTTPException, Request
from pydantic_core import from_json

from app.platform.errors import Invalid


def parse_json(text: bytes) -> Any:
    """Nesting is limited to 200 levels."""
    try:
        return from_json(text.removeprefix(BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The body is not JSON: {error}.", field="body") from None


class StrictJsonRequest(Request):
    async def json(self) -> Any:
        try:
            return parse_json(await self.body())
        except Invalid as refusal:  # FastAPI turns any other error in a body into a 400
            raise HTTPException(refusal.status) from refusal
