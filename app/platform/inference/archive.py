"""A bundle as one zip, and back as a folder."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from ml.serving.bundle import BundleError

MAX_BUNDLE_BYTES = 100 << 20
MAX_FILES = 32
TOO_LARGE = f"A bundle is at most {MAX_BUNDLE_BYTES >> 20} MB."
_PLAIN_NAME = re.compile(r"\w[\w .()+-]{0,99}", re.ASCII)
_ZIP_START = b"PK\x03\x04"


def gather(files: list[tuple[str, IO[bytes]]], folder: Path) -> None:
    """Fill `folder` from what an admin chose: a bundle's files by name, or one zip of them."""
    if len(files) == 1:
        file = files[0][1]
        is_zip = file.read(len(_ZIP_START)) == _ZIP_START
        file.seek(0)
        if is_zip:
            unpack(file, folder)
            return
    _write(files, folder)


def unpack(file: IO[bytes], folder: Path) -> None:
    with _reporting_damage(), ZipFile(file) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        if sum(member.file_size for member in members) > MAX_BUNDLE_BYTES:
            raise BundleError(TOO_LARGE)
        # The other methods do not stop at the size that the zip declares.
        if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
            raise BundleError("The zip uses a rare compression. Zip the folder again, or choose its files.")
        _write(((member.filename, archive.open(member)) for member in members), folder)


def pack(folder: Path) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for path in sorted(folder.iterdir()):
            archive.write(path, path.name)
    return packed.getvalue()


def _write(files: Iterable[tuple[str, IO[bytes]]], folder: Path) -> None:
    """A bundle is flat, so the folders in a name are dropped, and with them any way out of `folder`."""
    written = 0
    for path, file in files:
        name = PurePosixPath(path.replace("\\", "/")).name
        if name.startswith("."):  # macOS adds .DS_Store and ._NAME
            continue
        if not _PLAIN_NAME.fullmatch(name):
            raise BundleError(f"A bundle has no file named {name[:100]!r}.")
        if (folder / name).exists():
            raise BundleError(f"There are two files named {name}. Install one bundle at a time.")
        if (written := written + 1) > MAX_FILES:
            raise BundleError(f"A bundle has at most {MAX_FILES} files. Choose the bundle's folder alone.")
        with (folder / name).open("wb") as copy:
            copyfileobj(file, copy)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise BundleError("The zip is damaged, incomplete or protected by a password.") from error
