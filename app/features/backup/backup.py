"""Backing up a running clinic, and restoring one."""

import shutil
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from uuid import UUID

from app.features.backup.backup_folder import BackupFolder, Manifest, file_sha256
from app.features.backup.stored_objects import named_among, named_objects
from app.features.backup.transfer import Transfer, audit_transfer, fill_empty_database, refuse_unless_empty
from app.platform.errors import Conflict, Invalid, NotFound
from app.platform.settings import Settings
from app.platform.storage.copy_objects import copy_objects
from app.platform.storage.copy_rows import copy_rows
from app.platform.storage.database import Database
from app.platform.storage.migrate import changing_schema, latest_revisions, revisions_of
from app.platform.storage.objects import ObjectStore, sync_to_disk
from app.platform.storage.tables import now

_SNAPSHOTS = 5


def back_up(settings: Settings, folder: Path) -> Transfer:
    """Servers may go on running. A backup that fails leaves nothing."""
    if folder.exists() and any(folder.iterdir()):
        raise Conflict(f"{folder} is not empty. Give each backup a new folder.")
    if isinstance(settings.database, Path) and not settings.database.exists():
        raise NotFound(f"There is no clinic in {settings.data_dir.resolve()}. Set LESIONWISE_DATA_DIR.")
    with closing(Database(settings.database)) as db:
        with db.engine.connect() as connection:
            if revisions_of(connection) != latest_revisions():
                raise Conflict(
                    "This database holds no clinic of this release. Back it up with its own release."
                )
        folder.mkdir(parents=True, exist_ok=True)
        try:
            transfer = _write_backup(db, ObjectStore(settings.image_store), BackupFolder(folder))
        except BaseException:
            for entry in folder.iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            raise
        audit_transfer(db, "clinic.backed_up")
    return transfer


def _write_backup(db: Database, store: ObjectStore, backup: BackupFolder) -> Transfer:
    for attempt in range(_SNAPSHOTS):
        taken_at = now()
        transfer = Transfer(_write_records(db, backup))
        _write_objects(store, backup, transfer)
        # If a missing file's row has gone too, it was erased after the snapshot: take another.
        with db.engine.connect() as live:
            if all(named_among(live, [object_id]) for object_id in transfer.damaged):
                if attempt:
                    _drop_unnamed_objects(backup)
                break
    else:
        raise Conflict(
            "Files kept being deleted while they were copied. Try again when the clinic is quieter."
        )
    manifest = Manifest(
        release=version("lesionwise"),
        revisions=latest_revisions(),
        taken_at=taken_at,
        rows=transfer.rows,
        records_sha256=file_sha256(backup.records),
        checksums_sha256=file_sha256(backup.checksums),
    )
    backup.manifest.write_text(manifest.model_dump_json(indent=2) + "\n")
    for path in (backup.records, backup.checksums, backup.manifest, backup.path, backup.path.parent):
        sync_to_disk(path)
    return transfer


def _write_records(db: Database, backup: BackupFolder) -> dict[str, int]:
    backup.records.unlink(missing_ok=True)
    with closing(Database(backup.records)) as copy, changing_schema(copy) as target, db.snapshot() as source:
        return copy_rows(source, target)


def _write_objects(store: ObjectStore, backup: BackupFolder, transfer: Transfer) -> None:
    with backup.reading_records() as records, backup.checksums.open("w") as checksums:
        copies = copy_objects(named_objects(records), store, ObjectStore(backup.objects))
        for copied in transfer.counting(copies):
            if copied.sha256:
                checksums.write(backup.checksum_line(copied.id, copied.sha256))


def _drop_unnamed_objects(backup: BackupFolder) -> None:
    with backup.reading_records() as records:
        for file in backup.objects.glob("*/*"):
            if not named_among(records, [UUID(file.name)]):
                file.unlink()


def restore(settings: Settings, folder: Path, *, accept_damaged: bool = False) -> Transfer:
    """The rows come last and in one transaction, so a restore that fails leaves the clinic empty."""
    backup = BackupFolder(folder)
    manifest = backup.read_manifest()
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(Database(settings.database)) as db:
        with db.engine.connect() as connection:
            refuse_unless_empty(connection)
        if not accept_damaged:
            refuse_if_damaged(backup)
        transfer = Transfer()
        if backup.objects.exists():  # copying tools may drop an empty folder
            source, target = ObjectStore(backup.objects), ObjectStore(settings.image_store)
            transfer.count(copy_objects(backup.listed_objects(), source, target))
        else:
            transfer.damaged = backup.damaged_objects()
        with backup.reading_records() as records:
            transfer.rows = fill_empty_database(records, db)
        audit_transfer(db, "clinic.restored", taken_at=manifest.taken_at.isoformat(timespec="seconds"))
    return transfer


def refuse_if_damaged(backup: BackupFolder) -> None:
    if damaged := backup.damaged_objects():
        raise Invalid(
            f"Files of this backup are missing or damaged: {len(damaged)}, such as {damaged[0].hex}. "
            "Use another backup, or restore all the rest with --accept-damaged."
        )
