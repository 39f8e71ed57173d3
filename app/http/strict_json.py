"""Standard JSON only. Python's parser also takes NaN and lone surrogates, which nothing can store."""

from codecs import BOM_UTF8
from typing import Any

from pydantic_core import from_json

from app.platform.errors import Invalid


def parse_json(text: bytes) -> Any:
    """Nesting is limited to 200 levels."""
    try:
        return from_json(text.removeprefix(BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The body is not JSON: {error}.", field="body") from None
