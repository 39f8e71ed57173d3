"""What an upload holds: images, loose or in zip files, and perhaps a table."""

import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import PurePosixPath

from bs4 import UnicodeDammit

from app.features.batches.spool import Part, PartFile
from app.platform.errors import Invalid, TooLarge
from ml.photos.limits import MAX_BYTES, too_large

MAX_IMAGES = 5000
MAX_GIGABYTES = 5
MAX_TABLE_MEGABYTES = 10
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_UTF_8_NAME = 1 << 11
_LONGEST_NAME = 300
_MAX_ENTRIES = 4 * MAX_IMAGES  # with folders and hidden files
_MAX_DIRECTORY_BYTES = 4 * 2**20  # zipfile holds a zip's whole directory in memory
_CLUTTER = re.compile(r"/$|(^|/)(\.[^./]|~\$|__MACOSX/|(thumbs\.db|desktop\.ini)$)", re.IGNORECASE)
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError)


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    size: int
    _read: Callable[[], bytes]

    def read(self) -> bytes:
        if self.size > MAX_BYTES:
            raise Invalid(too_large().message)
        return self._read()


def contents_of(parts: list[Part], *, table_suffices: bool = False) -> tuple[list[Upload], Upload | None]:
    """The images, and the table: the `metadata` part, or else the one table among the files."""
    images: list[Upload] = []
    named: list[Upload] = []
    found: list[Upload] = []
    entries = count(1)
    for part in parts:
        if part.field == "metadata" and (part.filename or part.size):
            named.append(_loose(part))
        elif part.field == "files" and part.filename:
            for upload in _unpacked(part):
                if next(entries) > _MAX_ENTRIES:
                    raise _too_many()
                if not _CLUTTER.search(upload.name):
                    (found if upload.name.lower().endswith(TABLE_SUFFIXES) else images).append(upload)
        elif part.filename or part.size:
            raise Invalid("Send images as files named `files`, and the table as `metadata`.", field="files")
    if not (images or (table_suffices and (named or found))):
        raise Invalid("Choose images, or a zip file with images in it.", code="no_file", field="files")
    if len(images) > MAX_IMAGES:
        raise _too_many()
    if sum(image.size for image in images if image.size <= MAX_BYTES) > MAX_GIGABYTES * 2**30:
        raise TooLarge(f"Unpacked, the images take more than {MAX_GIGABYTES} GB. Split them.", field="files")
    return images, _only_table(named or found)


def _too_many() -> TooLarge:
    message = f"A batch holds up to {MAX_IMAGES:,} images. Split this one."
    return TooLarge(message, code="too_many_files", field="files")


def _only_table(tables: list[Upload]) -> Upload | None:
    if len(tables) > 1:
        raise Invalid("There are several tables. Give the one to use as the metadata.", field="metadata")
    if tables and tables[0].size > MAX_TABLE_MEGABYTES * 2**20:
        raise TooLarge(f"The table is larger than {MAX_TABLE_MEGABYTES} MB. Split it.", field="metadata")
    return tables[0] if tables else None


def _loose(part: Part) -> Upload:
    return Upload(tidy_name(part.filename or ""), part.size, partial(part.read, part.size))


def _unpacked(part: Part) -> Iterator[Upload]:
    """Nothing is extracted, so an entry's path is only ever a name."""
    whole = _loose(part)
    suffix = PurePosixPath(whole.name).suffix.lower()
    if suffix in TABLE_SUFFIXES or not (suffix == ".zip" or part.read(4) == b"PK\x03\x04"):
        yield whole
        return
    try:
        archive = zipfile.ZipFile(_ArchiveFile(part))
        if sum(entry.compress_size for entry in archive.infolist()) > part.size:
            raise zipfile.BadZipFile("Its entries overlap.")
    except _ZIP_FAULTS:
        raise Invalid(f"{whole.name} is damaged or incomplete. Zip it again.", field="files") from None
    for entry in archive.infolist():
        yield Upload(tidy_name(_entry_name(entry)), entry.file_size, partial(_read_entry, archive, entry))


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """A name that the zip does not mark as UTF-8 is in it all the same on macOS, and in DOS's on Windows."""
    if entry.flag_bits & _UTF_8_NAME or entry.filename != entry.orig_filename.replace(os.sep, "/"):
        return entry.filename  # marked, or taken by zipfile from the entry's Unicode path field
    written = entry.filename.encode("cp437")  # zipfile's reading, undone
    return UnicodeDammit(written, user_encodings=["utf-8", "cp850"]).unicode_markup or ""


class _ArchiveFile(PartFile):
    def read(self, size: int = -1) -> bytes:
        if size > _MAX_DIRECTORY_BYTES:  # entries are read in smaller pieces
            raise _too_many()
        return super().read(size)


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & 1:
        raise Invalid("The zip file has a password. Zip it again without one.")
    # zipfile inflates the other methods without a bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Invalid(
            "The zip file's compression is not supported. Zip it again with the usual one, Deflate."
        )
    try:
        with archive.open(entry) as file:
            return b"".join(iter(partial(file.read, 2**20), b""))
    except _ZIP_FAULTS:
        raise Invalid("This part of the zip file is damaged. Zip it again.") from None


def tidy_name(name: str) -> str:
    composed = unicodedata.normalize("NFC", name[-_LONGEST_NAME:]).replace("\\", "/")
    return "".join(character if character.isprintable() else " " for character in composed)
