"""Which objects of the image store the rows name, by each table's `stored_under`."""

from collections.abc import Collection, Iterator
from importlib import import_module
from uuid import UUID

from sqlalchemy import Column, Connection, MetaData, null, select

from app.platform.storage.copy_objects import Wanted
from app.platform.storage.tables import Table


def every_table() -> MetaData:
    import_module("app.server")  # and with it every model
    return Table.metadata


def _naming_columns() -> Iterator[Column[UUID]]:
    tables = every_table().tables
    for mapper in Table.registry.mappers:
        if name := mapper.class_.stored_under:
            yield tables[mapper.class_.__tablename__].columns[name]


def named_objects(connection: Connection) -> Iterator[Wanted]:
    for column in _naming_columns():
        query = select(column, column.table.columns.get("sha256", null())).where(column.is_not(None))
        with connection.execute(query, execution_options={"yield_per": 1000}) as rows:
            yield from ((object_id, sha256) for object_id, sha256 in rows)


def named_among(connection: Connection, ids: Collection[UUID]) -> set[UUID]:
    queries = (select(column).where(column.in_(ids)) for column in _naming_columns())
    return {object_id for query in queries for object_id in connection.scalars(query)}
