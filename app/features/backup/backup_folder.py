"""A backup on disk: the rows as a SQLite file, the objects, their checksums, and last of all a manifest."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, NullPool, create_engine

from app.platform.errors import Invalid
from app.platform.storage.migrate import check_known
from app.platform.storage.objects import object_key


class Manifest(BaseModel):
    format: Literal[1] = 1
    release: str
    revisions: list[str]
    taken_at: datetime
    rows: dict[str, int]
    records_sha256: str
    checksums_sha256: str


@dataclass(frozen=True)
class BackupFolder:
    path: Path

    @property
    def records(self) -> Path:
        return self.path / "records.sqlite"

    @property
    def objects(self) -> Path:
        return self.path / "objects"

    @property
    def checksums(self) -> Path:
        return self.path / "SHA256SUMS"

    @property
    def manifest(self) -> Path:
        return self.path / "manifest.json"

    def checksum_line(self, object_id: UUID, sha256: str) -> str:
        """As `sha256sum --check` reads it."""
        return f"{sha256}  {self.objects.name}/{object_key(object_id)}\n"

    def listed_objects(self) -> Iterator[tuple[UUID, str]]:
        with self.checksums.open() as lines:
            for sha256, name in map(str.split, lines):
                yield UUID(Path(name).name), sha256

    def read_manifest(self) -> Manifest:
        """Raises unless the rows and the list of objects are whole, and of a schema this release knows."""
        if not self.manifest.is_file():
            raise Invalid(
                f"{self.path} has no manifest.json: it is not a backup, or one that never finished."
            )
        try:
            manifest = Manifest.model_validate_json(self.manifest.read_bytes())
        except ValidationError:
            raise Invalid(f"{self.manifest} is damaged, or was written by a later release.") from None
        check_known(manifest.revisions)
        for file, sha256 in (
            (self.records, manifest.records_sha256),
            (self.checksums, manifest.checksums_sha256),
        ):
            if file_sha256(file) != sha256:
                raise Invalid(f"{file} is missing or damaged: it does not match its checksum.")
        return manifest

    def damaged_objects(self) -> list[UUID]:
        listed = self.listed_objects()
        return [name for name, sha256 in listed if file_sha256(self.objects / object_key(name)) != sha256]

    @contextmanager
    def reading_records(self) -> Iterator[Connection]:
        """Writes nothing, not even a lock, so that a backup can be read from read-only media."""
        address = f"{self.records.resolve().as_uri()}?immutable=1"
        engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(address, uri=True),
            poolclass=NullPool,
            hide_parameters=True,
        )
        with engine.connect() as connection:
            yield connection


def file_sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
