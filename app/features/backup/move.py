"""Moving a clinic from its data folder to the Postgres database and the S3 bucket that the settings name."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from app.features.backup.stored_objects import named_objects
from app.features.backup.transfer import Transfer, audit_transfer, fill_empty_database, refuse_unless_empty
from app.platform.errors import Conflict, Invalid, NotFound
from app.platform.settings import Settings
from app.platform.storage.copy_objects import copy_objects
from app.platform.storage.database import Database, moved_note
from app.platform.storage.migrate import migrate
from app.platform.storage.objects import ObjectStore


def move(settings: Settings) -> Transfer:
    """Deletes nothing, but leaves a note that stops the old SQLite file from being served by mistake."""
    if not (settings.database_url or settings.image_store_url):
        raise Invalid("Say where to: set LESIONWISE_DATABASE_URL, LESIONWISE_IMAGE_STORE_URL or both.")
    old = settings.model_copy(update={"database_url": None, "image_store_url": None})
    sqlite_file, image_folder = Path(old.database), Path(old.image_store)
    rows_in_folder = sqlite_file.exists() and not moved_note(sqlite_file).exists()
    if not rows_in_folder and not (
        settings.database_url and settings.image_store_url and image_folder.exists()
    ):
        raise NotFound(
            f"There is nothing to move in {settings.data_dir.resolve()}. Check LESIONWISE_DATA_DIR."
        )
    transfer = Transfer()
    with ExitStack() as stack:
        target = stack.enter_context(closing(Database(settings.database)))
        moves_rows = rows_in_folder and settings.database_url is not None
        if moves_rows:
            with target.engine.connect() as connection:
                refuse_unless_empty(connection)
        source = stack.enter_context(
            _exclusive_connection(sqlite_file) if rows_in_folder else target.engine.connect()
        )
        if settings.image_store_url:
            folder, bucket = ObjectStore(image_folder), ObjectStore(settings.image_store_url)
            transfer.count(copy_objects(named_objects(source), folder, bucket))
        if moves_rows:
            transfer.rows = fill_empty_database(source, target)
            moved_note(sqlite_file).write_text("This clinic has moved to Postgres.\n")
            audit_transfer(target, "clinic.moved")
    return transfer


@contextmanager
def _exclusive_connection(sqlite_file: Path) -> Iterator[Connection]:
    """A case that a server saved during the move would be left behind, so none may have the file open."""
    with closing(Database(sqlite_file)) as db:
        with db.engine.connect() as connection:
            _lock(connection)
        migrate(db)
        with db.engine.connect() as connection:
            _lock(connection)
            yield connection


def _lock(connection: Connection) -> None:
    connection.detach()
    try:
        for statement in ("PRAGMA busy_timeout=500", "PRAGMA locking_mode=EXCLUSIVE", "BEGIN EXCLUSIVE"):
            connection.exec_driver_sql(statement)
    except OperationalError:
        raise Conflict("A server is using this clinic. Stop it first, then move.") from None
