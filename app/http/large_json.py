"""JSON bodies that carry an image. They wait unparsed, on disk if large, until the model is free."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any, BinaryIO, cast

import pybase64
from fastapi import Depends, Request
from pydantic import PlainValidator, WithJsonSchema
from starlette.datastructures import UploadFile

from app.http.body_limit import BodyLimit
from app.http.strict_json import parse_json
from app.platform.errors import TooLarge
from ml.photos.limits import MAX_BYTES

# Base64 adds a third, and some encoders escape its line ends, slashes and plus signs.
_LIMIT = MAX_BYTES * 3 // 2
_TOO_LARGE = f"The request is larger than {_LIMIT >> 20} MB. An image may have up to {MAX_BYTES >> 20} MB."
TAKES_ENCODED_IMAGE = Depends(BodyLimit(_LIMIT, _TOO_LARGE))
_MAX_IN_MEMORY = 2**20  # as Starlette does for a multipart file
_MAX_VALUES = 20_000
_DATA_URL = re.compile(r"data:[^,]{0,100};base64,")


def _decode(text: object) -> bytes:
    if isinstance(text, str):
        start = prefix.end() if (prefix := _DATA_URL.match(text)) else 0
        try:
            standard = text[start:].replace("-", "+").replace("_", "/")
            return pybase64.b64decode(standard, padded=False, ignorechars=b" \t\r\n=")
        except ValueError:
            pass
    raise ValueError("This must be the file's bytes in base64.")


Base64File = Annotated[
    bytes, PlainValidator(_decode), WithJsonSchema({"type": "string", "contentEncoding": "base64"})
]


def media_type_of(request: Request) -> str:
    return request.headers.get("Content-Type", "").partition(";")[0].strip().lower()


@asynccontextmanager
async def spooled_body(request: Request) -> AsyncIterator[IO[bytes]]:
    with SpooledTemporaryFile(max_size=_MAX_IN_MEMORY) as file:
        spool = UploadFile(cast(BinaryIO, file))  # its writes to disk do not block the event loop
        async for chunk in request.stream():
            await spool.write(chunk)
        file.seek(0)
        yield file


def read_json(file: IO[bytes]) -> Any:
    text = file.read()
    if text.count(b",") + text.count(b"[") + text.count(b"{") > _MAX_VALUES:
        raise TooLarge(f"The JSON holds more than {_MAX_VALUES:,} values. Send one case at a time.")
    return parse_json(text)
