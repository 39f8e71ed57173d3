"""The parts of a multipart body, written one after another into a single temporary file.

Starlette's parser keeps up to a megabyte of each part in memory, and a file open for each larger one, which
thousands of images would exhaust.
"""

import hashlib
import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

from python_multipart.multipart import MultipartParser, parse_options_header

from app.platform.errors import TooLarge

_MOST_TEXT = 2**20


@dataclass
class Part:
    spool: IO[bytes]
    field: str
    filename: str | None
    start: int
    size: int = 0

    def read(self, size: int, offset: int = 0) -> bytes:
        return os.pread(self.spool.fileno(), max(0, min(size, self.size - offset)), self.start + offset)


class PartFile(io.RawIOBase):
    """A part as a seekable file, for zipfile."""

    def __init__(self, part: Part) -> None:
        self._part, self._position = part, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._part.size)[whence]
        if position < 0:
            raise OSError("Before the start of the part.")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        data = self._part.read(self._part.size if size < 0 else size, self._position)
        self._position += len(data)
        return data


class Spool:
    def __init__(self, file: IO[bytes], max_parts: int) -> None:
        self.parts: list[Part] = []
        self.digest = hashlib.sha256()  # of the files and their names, whatever the boundary
        self.complete = False
        self._file, self._max_parts = file, max_parts
        self._headers = bytearray()

    def parser(self, boundary: bytes) -> MultipartParser:
        callbacks: Any = {
            "on_header_begin": lambda: self._headers.extend(b"\n"),
            "on_header_field": self._add_to_headers,
            "on_header_value": self._add_to_headers,
            "on_headers_finished": self._begin_part,
            "on_part_data": self._add_to_part,
            "on_end": self._end,
        }
        return MultipartParser(boundary, callbacks)

    def take_fields(self, is_wanted: Callable[[str], bool]) -> list[tuple[str, str]]:
        """Removes the parts with these names, and gives their text."""
        fields = [part for part in self.parts if is_wanted(part.field)]
        if sum(part.size for part in fields) > _MOST_TEXT:
            raise TooLarge("The form's fields take more than 1 MB.")
        self.parts = [part for part in self.parts if not is_wanted(part.field)]
        return [(part.field, part.read(part.size).decode(errors="replace")) for part in fields]

    def _add_to_headers(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]

    def _begin_part(self) -> None:
        if len(self.parts) >= self._max_parts:
            raise TooLarge("There are too many files for one batch. Split it.", code="too_many_files")
        name = b"content-disposition"
        lines = (
            bytes(line[len(name) :]) for line in self._headers.split(b"\n") if line.lower().startswith(name)
        )
        _, options = parse_options_header(next(lines, b""))
        self._headers.clear()
        field, filename = options.get(b"name", b""), options.get(b"filename", b"")
        self.parts.append(
            Part(
                self._file,
                field.decode(errors="replace"),
                filename.decode(errors="replace") or None,
                self._file.tell(),
            )
        )
        if filename:
            self.digest.update(b"\0%b\0%b\0" % (field, filename))

    def _add_to_part(self, data: bytes, start: int, end: int) -> None:
        if self._file.write(data[start:end]) < end - start:
            raise OSError("The disk is full.")
        self.parts[-1].size += end - start
        if self.parts[-1].filename:
            self.digest.update(data[start:end])

    def _end(self) -> None:
        self.complete = True
