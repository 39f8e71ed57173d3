"""Storing rows that are all new. A session's flush takes four times as long over a case's five or six."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnDefault, Connection, Insert, insert, inspect
from sqlalchemy.orm import RelationshipDirection, class_mapper

from app.platform.storage.tables import Record


@dataclass(frozen=True)
class _Layout:
    statement: Insert
    columns: frozenset[str]
    defaults: dict[str, Any]
    # From each relationship to its foreign key.
    parents: dict[str, str]
    children: dict[str, str]


def insert_new(connection: Connection, *rows: Record) -> list[Record]:
    """Inserts these rows and the new ones that they hold or point to, and gives them all.

    They join no session, so no mapper event fires and a later change to one is not stored.
    """
    inserted: list[Record] = []
    for row in rows:
        _insert(connection, row, inserted)
    return inserted


def _insert(connection: Connection, row: Record, inserted: list[Record]) -> None:
    layout, values = _layout(type(row)), vars(row)
    for name, key in layout.parents.items():
        if isinstance(parent := values.get(name), Record):
            if inspect(parent).transient and parent not in inserted:
                _insert(connection, parent, inserted)
            values[key] = parent.id
    for name, default in layout.defaults.items():
        values.setdefault(name, default)
    connection.execute(layout.statement, {name: values[name] for name in layout.columns.intersection(values)})
    inserted.append(row)
    for name, key in layout.children.items():
        for child in values.get(name, ()):
            vars(child)[key] = row.id
            _insert(connection, child, inserted)


@cache
def _layout(kind: type[Record]) -> _Layout:
    mapper = class_mapper(kind)

    def links(direction: RelationshipDirection) -> dict[str, str]:
        return {
            link.key: str(foreign_key.key)
            for link in mapper.relationships
            if link.direction is direction
            for _, foreign_key in link.synchronize_pairs
        }

    return _Layout(
        statement=insert(kind.metadata.tables[kind.__tablename__]),
        columns=frozenset(mapper.columns.keys()),
        defaults={
            name: column.default.arg
            for name, column in mapper.columns.items()
            if isinstance(column.default, ColumnDefault) and column.default.is_scalar
        },
        parents=links(RelationshipDirection.MANYTOONE),
        children=links(RelationshipDirection.ONETOMANY),
    )
