"""How the columns of an imported table are read: shown, corrected by a person, and remembered."""

import hashlib
import json
from collections.abc import Iterable

from pydantic import Field, TypeAdapter, ValidationError
from sqlalchemy import JSON, Index, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.access.accounts.actor import Actor
from app.platform.clinic import Clinic
from app.platform.errors import Invalid
from app.platform.schemas import View
from app.platform.storage.tables import AppendOnly
from ml.tables.columns import LEAVE_OUT, Choices, Columns
from ml.tables.spelling import normalise
from ml.tables.table import TableError, quoted

CHOICES_DESCRIPTION = (
    f'A JSON object from a heading to a field\'s name or `{LEAVE_OUT}`, such as `{{"Ref": "external_id"}}`. '
    "It is remembered for the next table with the same headings."
)
_CHOICES = TypeAdapter(dict[str, str])


class ColumnChoice(AppendOnly):
    """Holds no heading, since a table with no header has a patient's row in its place. The latest stands."""

    __tablename__ = "column_choices"
    __table_args__ = (Index(None, "headings_sha256", "created_at"),)

    headings_sha256: Mapped[str]
    read_as: Mapped[list[str | None]] = mapped_column(JSON)  # for each heading, in sorted order


class ColumnView(View):
    heading: str
    key: str = Field(description="The heading without capitals or punctuation. A choice may use either.")
    example: str | None
    read_as: str | None = Field(description="A field's name. Null if the column is left out.")
    might_be: str | None = Field(description="If set, say what the column is before the table is read.")
    chosen: bool = Field(description="A person chose this, now or for an earlier table with these headings.")


class ColumnsView(View):
    items: list[ColumnView]
    fields: dict[str, str] = Field(description="What a column can be read as: each name, with its label.")
    problem: str | None = Field(description="Why no row can be read yet.")

    @classmethod
    def of(cls, columns: Columns, problem: str | None = None) -> "ColumnsView":
        items = [
            ColumnView(
                heading=column.heading.replace("\0", " "),
                key=name,
                example=column.example and column.example[:80].replace("\0", " "),
                read_as=column.field.name if column.field else None,
                might_be=column.might_be.name if column.might_be else None,
                chosen=name in columns.choices,
            )
            for name, column in zip(columns.table.columns, columns.listing, strict=True)
        ]
        return cls(items=items, fields={field.name: field.label for field in columns.fields}, problem=problem)


def choices_in(text: str | bytes | None) -> dict[str, str]:
    try:
        return _CHOICES.validate_json(text or "{}")
    except ValidationError:
        raise Invalid("Give a JSON object from headings to names of fields.", field="columns") from None


def as_chosen(clinic: Clinic, actor: Actor, columns: Columns, choices: Choices) -> Columns:
    """The columns with these choices, and with those remembered for the headings that they leave alone."""
    for heading in choices:
        if normalise(heading) not in columns.table.columns:
            raise Invalid(f"The table has no column {quoted(heading)}.", field="columns")
    with clinic.db.read() as session:
        remembered = _remembered(session, actor, columns)
    try:
        return columns.corrected(remembered | {normalise(key): name for key, name in choices.items()})
    except TableError as error:
        raise Invalid(error.cause, field="columns") from None


def remember_choices(session: Session, actor: Actor, columns: Columns) -> None:
    if columns.choices != _remembered(session, actor, columns):
        read_as = [columns.choices.get(heading) for heading in sorted(columns.table.columns)]
        session.add(ColumnChoice(headings_sha256=_headings_digest(actor, columns), read_as=read_as))


def digest_for(actor: Actor, parts: Iterable[object]) -> str:
    """A key for what is remembered. A narrowed caller teaches nobody but itself."""
    whose = actor.id if actor.is_narrowed else None
    return hashlib.sha256(json.dumps([whose, *parts], default=str).encode()).hexdigest()


def _remembered(session: Session, actor: Actor, columns: Columns) -> dict[str, str]:
    choices = select(ColumnChoice.read_as).filter_by(headings_sha256=_headings_digest(actor, columns))
    read_as = session.scalar(choices.order_by(ColumnChoice.created_at.desc()).limit(1)) or []
    names = {LEAVE_OUT, *(field.name for field in columns.fields)}
    pairs = zip(sorted(columns.table.columns), read_as, strict=False)
    return {heading: name for heading, name in pairs if name and name in names}


def _headings_digest(actor: Actor, columns: Columns) -> str:
    """The first field tells one kind of table from another."""
    return digest_for(actor, [columns.fields[0].name, *sorted(columns.table.columns)])
