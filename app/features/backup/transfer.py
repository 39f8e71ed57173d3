"""What a backup, a restore and a move have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from uuid import UUID

from sqlalchemy import Connection, MetaData, NullPool, create_engine, inspect, text
from tqdm import tqdm

from app.access.audit.trail import audit
from app.platform.errors import Conflict
from app.platform.storage.copy_objects import CopyResult
from app.platform.storage.copy_rows import copy_rows
from app.platform.storage.database import Database
from app.platform.storage.migrate import changing_schema, revisions_of, upgrade


@dataclass
class Transfer:
    rows: dict[str, int] = field(default_factory=dict)
    files: int = 0
    damaged: list[UUID] = field(default_factory=list)  # missing at the source, or unlike their checksum

    def counting(self, copies: Iterable[CopyResult]) -> Iterator[CopyResult]:
        for copied in tqdm(copies, unit=" files", disable=None, leave=False):
            self.files += copied.sha256 is not None
            if not copied.intact:
                self.damaged.append(copied.id)
            yield copied

    def count(self, copies: Iterable[CopyResult]) -> None:
        for _ in self.counting(copies):
            pass


def refuse_unless_empty(target: Connection) -> None:
    """Every record has an author, so a clinic with no account holds nothing, even if it was once started."""
    if inspect(target).has_table("accounts") and target.scalar(text("SELECT 1 FROM accounts LIMIT 1")):
        raise Conflict(
            "The database already holds a clinic, and nothing was changed. Point LESIONWISE_DATA_DIR or "
            "LESIONWISE_DATABASE_URL at an empty one."
        )


def fill_empty_database(source: Connection, target: Database) -> dict[str, int]:
    """In one transaction: the source's rows at the source's revision, then the migrations since."""
    with changing_schema(target) as connection:
        refuse_unless_empty(connection)
        if revisions_of(connection):
            upgrade(connection)  # whichever release started it, its tables now have the names known here
            ours = MetaData()
            ours.reflect(connection, only=_own_table_names())
            ours.drop_all(connection)
        rows = copy_rows(source, connection)
        upgrade(connection)
    return rows


def _own_table_names() -> list[str]:
    """What the migrations create. The database may hold other tables, which must be left alone."""
    with create_engine("sqlite://", poolclass=NullPool).connect() as scratch:
        upgrade(scratch)
        return inspect(scratch).get_table_names()


def audit_transfer(db: Database, action: str, **details: str) -> None:
    with db.write() as session:
        audit(session, None, action, subject_id=None, **details)
