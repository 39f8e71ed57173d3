"""Bringing the schema up to date at start."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from app.platform.errors import Conflict
from app.platform.folders import MIGRATIONS
from app.platform.storage.database import Database

_POSTGRES_LOCK = int.from_bytes(b"lesion")


def migrate(db: Database) -> None:
    with changing_schema(db) as connection:
        if revisions_of(connection) != latest_revisions():
            upgrade(connection)


@contextmanager
def changing_schema(db: Database) -> Iterator[Connection]:
    """All or nothing, and one server at a time."""
    with db.engine.connect() as connection:
        connection.detach()  # its settings must not reach the pool
        if db.is_sqlite:
            # SQLite alters a table by copying and dropping it, which would cascade to its children.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
        yield connection
        connection.commit()


def upgrade(connection: Connection, revisions: Iterable[str] = ("heads",)) -> None:
    check_known(revisions_of(connection))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    for revision in revisions:
        command.upgrade(config, revision)


def revisions_of(connection: Connection) -> list[str]:
    return sorted(MigrationContext.configure(connection).get_current_heads())


def latest_revisions() -> list[str]:
    return sorted(ScriptDirectory(MIGRATIONS).get_heads())


def check_known(revisions: Iterable[str]) -> None:
    known = {script.revision for script in ScriptDirectory(MIGRATIONS).walk_revisions()}
    if unknown := set(revisions) - known:
        raise Conflict(
            f"These records were written by a later release of Lesionwise (schema {min(unknown)}). "
            "Install that release or a newer one."
        )
