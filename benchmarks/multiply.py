"""Repeats a clinic's one day of records on each earlier day, inside SQL."""

from typing import Any

from sqlalchemy import Column, Connection, Date, Table, Uuid, text
from sqlalchemy.schema import AddConstraint, DropConstraint

from app.platform.storage.database import Database
from app.platform.storage.tables import UtcTime
from app.tables import METADATA

_DAYS = """CREATE TEMPORARY TABLE days AS
    WITH RECURSIVE earlier(day) AS (SELECT 1 UNION ALL SELECT day + 1 FROM earlier WHERE day + 1 < :days)
    SELECT day, {stamp} AS stamp FROM earlier ORDER BY day DESC"""
# Each day's ids differ from the first day's in eight digits. An odd factor never gives two days the same.
_SCATTERED = "CAST(day AS bigint) * 2654435761 % 4294967296"
_SQLITE = {
    "hurry": "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA foreign_keys=OFF; "
    "PRAGMA cache_size=-1000000",
    "stamp": f"printf('%08x', {_SCATTERED})",
    "id": "substr({0}, 1, 2) || stamp || substr({0}, 11)",
    "time": "date({0}, -day || ' days') || substr({0}, 11)",
    "date": "date({0}, -day || ' days')",
    "search_key": "CAST(identifier || '-' || day AS blob)",
}
_POSTGRES = {
    "hurry": "SET maintenance_work_mem='512MB'; SET synchronous_commit=off",
    "stamp": f"lpad(to_hex({_SCATTERED}), 8, '0')",
    "id": "CAST(overlay(replace(CAST({0} AS text), '-', '') placing stamp from 3) AS uuid)",
    "time": "{0} - day * interval '24 hours'",
    "date": "{0} - day",
    "search_key": "convert_to(identifier || '-' || day, 'UTF8')",
}


def multiply(db: Database, *, days: int) -> None:
    """Patients' identifiers and external ids end in `-1` for yesterday, and so on. No image is copied."""
    sql = _SQLITE if db.is_sqlite else _POSTGRES
    db.close()  # SQLite does without its log only for a connection that is alone
    with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        for statement in sql["hurry"].split(";"):
            connection.exec_driver_sql(statement)
        connection.execute(text(_DAYS.format(**sql)), {"days": days})
        for table in _records():
            _repeat(connection, table, sql)
    db.close()  # so that no request gets the hurried connection


def _records() -> list[Table]:
    """The patients, whatever hangs from them, and the audit trail."""
    tables: list[Table] = []
    for table in METADATA.sorted_tables:
        parents = {key.column.table for key in table.foreign_keys}
        if table.name in ("patients", "audit_events") or not parents.isdisjoint(tables):
            tables.append(table)
    return tables


def _repeat(connection: Connection, table: Table, sql: dict[str, str]) -> None:
    """Indexes and foreign keys are much quicker to make afterwards than to keep up."""
    keys = table.foreign_key_constraints if sql is _POSTGRES else set()
    for key in keys:
        connection.execute(DropConstraint(key, isolate_from_table=False))
    for index in table.indexes:
        index.drop(connection)
    names = ", ".join(column.name for column in table.columns)
    values = ", ".join(_earlier(column, sql).format(column.name) for column in table.columns)
    rows = f"SELECT {values} FROM days CROSS JOIN one_day"
    connection.execute(text(f"CREATE TEMPORARY TABLE one_day AS SELECT * FROM {table.name}"))
    connection.execute(text(f"INSERT INTO {table.name} ({names}) {rows}"))
    connection.execute(text("DROP TABLE one_day"))
    for index in table.indexes:
        index.create(connection)
    for key in keys:
        connection.execute(
            text(f"{AddConstraint(key, isolate_from_table=False).compile(connection)} NOT VALID")
        )
    if sql is _POSTGRES:
        connection.execute(text(f"VACUUM ANALYZE {table.name}"))  # as autovacuum would


def _earlier(column: Column[Any], sql: dict[str, str]) -> str:
    if isinstance(column.type, Uuid):
        shared = any(key.column.table not in _records() for key in column.foreign_keys)  # such as an account
        return "{0}" if shared else sql["id"]
    if isinstance(column.type, UtcTime | Date):
        return sql["date" if isinstance(column.type, Date) else "time"]
    return {
        "identifier": "{0} || '-' || day",
        "external_id": "{0} || '-' || day",
        "sha256": "stamp || substr({0}, 9)",
        "search_key": sql["search_key"],
    }.get(column.name, "{0}")
