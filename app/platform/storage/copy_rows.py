"""Copying every row of one database to another. Tables are reflected, so any schema revision works."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, MetaData, Row
from sqlalchemy.schema import AddConstraint, DropConstraint
from sqlalchemy.types import NullType, TypeEngine

from app.platform.errors import Conflict
from app.platform.storage.migrate import revisions_of, upgrade
from app.platform.storage.tables import UtcTime

_ROWS_AT_A_TIME = 1000


def copy_rows(source: Connection, target: Connection) -> dict[str, int]:
    """Builds the source's revision in a target without tables, fills it, and counts each table's rows."""
    upgrade(target, revisions_of(source))
    source_tables, target_tables = _reflect(source), _reflect(target)
    names = sorted((source_tables.keys() & target_tables.keys()) - {"alembic_version"})
    # Postgres's column types are used if there are any: in SQLite, an id and a time both look like text.
    typed = target_tables if _is_postgres(target) else source_tables if _is_postgres(source) else None
    with _foreign_keys_deferred(target, [target_tables[name] for name in names]):
        counts = {
            name: _copy_table(source, target, _portable((typed or target_tables)[name], raw=typed is None))
            for name in names
        }
    if _is_postgres(target):
        for name in names:
            _reset_sequences(target, target_tables[name])
            target.exec_driver_sql(f"ANALYZE {target.dialect.identifier_preparer.quote(name)}")
    return counts


def _is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def _reflect(connection: Connection) -> dict[str, sa.Table]:
    metadata = MetaData()
    metadata.reflect(connection)
    return dict(metadata.tables)


def _portable(table: sa.Table, *, raw: bool) -> sa.TableClause:
    def kind(reflected: TypeEngine[Any]) -> TypeEngine[Any]:
        if raw:
            return NullType()
        if isinstance(reflected, sa.JSON):
            return _JsonText()
        return UtcTime() if isinstance(reflected, sa.DateTime) else reflected.as_generic()

    return sa.table(table.name, *(sa.column(column.name, kind(column.type)) for column in table.columns))


class _JsonText(sa.types.UserDefinedType[str]):
    """JSON copied as text, which keeps it byte for byte and keeps JSON's null distinct from SQL's."""

    cache_ok = True

    def column_expression(self, colexpr: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
        return sa.cast(colexpr, sa.Text)


def _copy_table(source: Connection, target: Connection, table: sa.TableClause) -> int:
    target.execute(table.delete())  # a migration may have put in a first row
    count = checksum = 0
    for rows in _read(source, table):
        target.execute(table.insert(), [dict(zip(table.columns.keys(), row, strict=True)) for row in rows])
        count += len(rows)
        checksum += sum(map(hash, rows))
    if checksum != sum(hash(row) for rows in _read(target, table) for row in rows):
        raise Conflict(f"The table {table.name} did not read back as it was written. Nothing was kept.")
    return count


def _read(connection: Connection, table: sa.TableClause) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    with connection.execute(table.select(), execution_options={"yield_per": _ROWS_AT_A_TIME}) as result:
        yield from result.partitions(_ROWS_AT_A_TIME)


@contextmanager
def _foreign_keys_deferred(target: Connection, tables: list[sa.Table]) -> Iterator[None]:
    """Rows may then come in any order, even where tables refer to themselves or to each other."""
    references = [key for table in tables for key in table.foreign_key_constraints if _is_postgres(target)]
    for reference in references:
        target.execute(DropConstraint(reference))
    yield
    for reference in references:
        target.execute(AddConstraint(reference))
    if not _is_postgres(target) and (broken := target.exec_driver_sql("PRAGMA foreign_key_check").first()):
        raise Conflict(f"A row of {broken[0]} refers to a row of {broken[2]} that does not exist.")


def _reset_sequences(target: Connection, table: sa.Table) -> None:
    for column in table.columns:
        if column.autoincrement is True:
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))
