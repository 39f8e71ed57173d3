"""Bringing the schema up to date at start."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, func, select

from app.storage.database import Database

MIGRATIONS = Path(__file__).parents[2] / "migrations"
_POSTGRES_LOCK = int.from_bytes(b"lesion")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def migrate(db: Database, revision: str = "heads") -> None:
    """All or nothing, and one server at a time."""
    with db.engine.connect() as connection:
        connection.detach()  # its settings must not reach the pool
        if db.is_sqlite:
            # SQLite alters a table by copying and dropping it, which would cascade to its children.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
        command.upgrade(alembic_config(connection), revision)
        connection.commit()
