"""The base of every table, and the column types that behave alike on both databases."""

import enum
from datetime import UTC, datetime
from typing import Any, ClassVar, Generic, TypeVar
from uuid import UUID, uuid4

from pydantic import BaseModel
from sqlalchemy import (
    DateTime,
    Dialect,
    Enum,
    Index,
    MetaData,
    SmallInteger,
    Text,
    TypeDecorator,
    event,
    inspect,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Model = TypeVar("Model", bound=BaseModel)
Member = TypeVar("Member", bound=enum.Enum)


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """SQLite forgets the offset, so times are stored in UTC and come back aware."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Document(TypeDecorator[Model], Generic[Model]):
    """A Pydantic model, stored as JSON text."""

    impl = Text
    cache_ok = True

    def __init__(self, model: type[Model]) -> None:
        super().__init__()
        self.model = model

    def process_bind_param(self, value: Model | None, dialect: Dialect) -> str | None:
        return None if value is None else value.model_dump_json()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Model | None:
        return None if value is None else self.model.model_validate_json(value)


class Ranked(TypeDecorator[Member], Generic[Member]):
    """An enum stored by position, so that it sorts in the order declared."""

    impl = SmallInteger
    cache_ok = True

    def __init__(self, members: type[Member]) -> None:
        super().__init__()
        self.members = members

    def process_bind_param(self, value: Member | None, dialect: Dialect) -> int | None:
        return None if value is None else list(self.members).index(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> Member | None:
        return None if value is None else list(self.members)[value]


def index_where_set(column: str, *columns: str) -> Index:
    is_set = text(f"{column} IS NOT NULL")
    return Index(None, *columns, sqlite_where=is_set, postgresql_where=is_set)


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    # An enum is plain text in the database, so adding a member needs no migration.
    type_annotation_map = {  # noqa: RUF012
        str: Text,
        datetime: UtcTime,
        enum.StrEnum: Enum(
            enum.StrEnum,
            native_enum=False,
            length=40,
            values_callable=lambda members: list(map(str, members)),
        ),
    }


class Record(Table):
    """A row whose id and time are known as soon as it is built, before it is flushed."""

    __abstract__ = True

    id: Mapped[UUID] = mapped_column(primary_key=True, sort_order=-2)
    created_at: Mapped[datetime] = mapped_column(sort_order=-1)

    def __init__(self, **columns: Any) -> None:
        super().__init__(**{"id": uuid4(), "created_at": now(), **columns})


class AppendOnly(Record):
    """Part of the clinical record: corrected by adding a row, never by changing one."""

    __abstract__ = True
    set_later: ClassVar[tuple[str, ...]] = ()  # columns that start as null and may be set once


@event.listens_for(AppendOnly, "before_update", propagate=True)
def _refuse_update(_mapper: object, _connection: object, row: AppendOnly) -> None:
    for column in inspect(row).attrs:
        if column.history.has_changes() and (column.key not in row.set_later or any(column.history.deleted)):
            raise TypeError(f"A row of {row.__tablename__} is never changed.")
