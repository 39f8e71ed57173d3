"""Keyset paging: a page costs the same wherever it lies, and rows added meanwhile shift nothing."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from typing import Any, Generic, TypeVar
from uuid import UUID

from pydantic import BaseModel, Field, TypeAdapter
from pydantic_core import to_json
from sqlalchemy import Select, literal, tuple_
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.platform.errors import Invalid
from app.platform.schemas import Instant
from ml.schemas.presentation import InputModel

Item = TypeVar("Item")
TIME_AND_ID = TypeAdapter(tuple[Instant, UUID])


class Paging(InputModel):
    """Filters extend this, so that one model holds a list's whole query."""

    cursor: str | None = Field(None, max_length=300, description="The `next` of the previous page.")
    limit: int = Field(50, ge=1, le=200)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="The cursor of the following page, or null on the last.")


def fetch_page(
    session: Session,
    query: Select[Item],
    paging: Paging,
    *,
    order: Sequence[InstrumentedAttribute[Any]],
    key_type: TypeAdapter[Any] = TIME_AND_ID,
    descending: bool = False,
) -> tuple[list[Item], str | None]:
    """The rows and the next cursor. `order` must be unique and indexed; `key_type` validates its values."""
    if paging.cursor:
        try:
            values = decode_cursor(paging.cursor, key_type)
        except ValueError:
            raise Invalid("This is not a cursor of this list.", code="bad_cursor", field="cursor") from None
        last = tuple_(*(literal(value, column.type) for value, column in zip(values, order, strict=True)))
        query = query.where(tuple_(*order) < last if descending else tuple_(*order) > last)
    query = query.add_columns(*order).order_by(*(column.desc() if descending else column for column in order))
    rows = session.execute(query.limit(paging.limit + 1)).all()
    page = rows[: paging.limit]
    return [row[0] for row in page], encode_cursor(page[-1][1:]) if len(rows) > len(page) else None


def encode_cursor(key: Sequence[object]) -> str:
    return urlsafe_b64encode(to_json(tuple(key))).decode().rstrip("=")


def decode_cursor(cursor: str, key_type: TypeAdapter[Item]) -> Item:
    """Raises ValueError for a malformed cursor."""
    return key_type.validate_json(urlsafe_b64decode(cursor + "=="))
