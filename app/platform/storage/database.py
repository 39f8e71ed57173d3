"""Connections and transactions, alike on SQLite and Postgres."""

import hashlib
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from app.platform.errors import Conflict

# LIFO, because the connection used last has its pages and statements cached.
_ENGINE_OPTIONS = {"hide_parameters": True, "pool_size": 10, "pool_use_lifo": True}
# Without these, a server that vanishes without closing its connections holds a request for many minutes.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}


class Database:
    def __init__(self, location: Path | str) -> None:
        """A SQLite file, or a URL."""
        parsed = (
            URL.create("sqlite", database=str(location)) if isinstance(location, Path) else make_url(location)
        )
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self._one_writer: AbstractContextManager[object]
        if self.is_sqlite:
            if (note := moved_note(Path(parsed.database or ""))).exists():
                raise Conflict(
                    "This clinic has moved to Postgres: set LESIONWISE_DATABASE_URL. To go back to its "
                    f"records as they were before the move, delete {note}."
                )
            self.engine = create_engine(
                parsed, **_ENGINE_OPTIONS, max_overflow=-1, connect_args={"timeout": 30}
            )
            event.listen(self.engine, "connect", _configure_sqlite)
            # SQLite's own wait for the write lock is a sleep and retry, which is slow and unfair.
            self._one_writer = threading.Lock()
            self._without_transaction = self.engine  # sqlite3 begins none for a SELECT
        elif parsed.get_backend_name() in ("postgresql", "postgres"):
            self.engine = create_engine(
                parsed.set(drivername="postgresql+psycopg"),
                **_ENGINE_OPTIONS,
                pool_pre_ping=True,
                connect_args=_POSTGRES_TIMEOUTS,
            )
            self._one_writer = nullcontext()
            self._without_transaction = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        else:
            raise ArgumentError("Only SQLite and Postgres are supported.")

    def read(self) -> Session:
        """Use in a `with` block. Nothing done in it is committed."""
        return Session(self.engine)

    def look_up(self) -> Connection:
        """For a single SELECT that every request runs: it saves the session and the BEGIN and ROLLBACK."""
        return self._without_transaction.connect()

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A read-only transaction that sees one consistent state and blocks no writer."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, durable when the block ends. Keep slow work outside it, and never nest it."""
        with self._one_writer, Session(self.engine, expire_on_commit=False) as session, session.begin():
            if self.is_sqlite:
                session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session

    def identity(self) -> str:
        """An id that differs even for a restored copy of this database, or a new one at the same address."""
        with self.write() as session:
            if self.is_sqlite:
                if not (stamp := session.scalar(text("PRAGMA user_version"))):
                    stamp = 1 + secrets.randbits(30)
                    session.execute(text(f"PRAGMA user_version={stamp}"))
                facts = [stamp, Path(self.engine.url.database or "").resolve()]
            else:
                query = "SELECT system_identifier, to_regclass('accounts')::oid FROM pg_control_system()"
                facts = [*session.execute(text(query)).one(), self.engine.url.host, self.engine.url.database]
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def close(self) -> None:
        self.engine.dispose()


def moved_note(sqlite_file: Path) -> Path:
    """The file that `lesionwise move` leaves, so that the old database is not served by mistake."""
    return Path(f"{sqlite_file}.moved")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    _switch_to_wal(connection)
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _switch_to_wal(connection: sqlite3.Connection, tries: int = 100) -> None:
    """When two processes open a new file together, SQLite refuses one at once, whatever its timeout."""
    try:
        connection.execute("PRAGMA journal_mode=WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries:
            raise
        time.sleep(0.02)
        _switch_to_wal(connection, tries - 1)
