"""Receiving a batch's files, for both the pages and the REST API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryFile

from fastapi import Depends, Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.features.batches.contents import MAX_GIGABYTES, MAX_IMAGES
from app.features.batches.spool import Spool
from app.http.body_limit import BodyLimit
from app.http.cookies import CSRF_FIELD, CSRF_HEADER
from app.platform.clinic import Clinic
from app.platform.errors import Forbidden, Invalid, Unavailable
from ml.tables.reader import MAX_COLUMNS

_MAX_PARTS = MAX_IMAGES + MAX_COLUMNS + 10  # the table and the form's fields are parts too


async def _require_csrf_header(request: Request) -> None:
    """Looking for the CSRF token in the form would read the whole upload into memory."""
    by_key = request.headers.get("Authorization", "").lower().startswith("bearer ")
    if not (by_key or request.headers.get(CSRF_HEADER)):
        raise Forbidden("This form is out of date. Reload the page and try again.", code="csrf_failed")


TAKES_BATCH = (
    Depends(BodyLimit(MAX_GIGABYTES * 2**30, f"A batch may take up to {MAX_GIGABYTES} GB. Split it.")),
    Depends(_require_csrf_header),
)


@asynccontextmanager
async def spooled(clinic: Clinic, request: Request) -> AsyncIterator[Spool]:
    # Not in the system's temporary folder, which is often in memory.
    with TemporaryFile(dir=clinic.settings.data_dir, buffering=0) as file:
        spool = Spool(file, _MAX_PARTS)
        await _read_body(request, spool)
        spool.take_fields(lambda name: name == CSRF_FIELD)
        yield spool


async def _read_body(request: Request, spool: Spool) -> None:
    kind, options = parse_options_header(request.headers.get("Content-Type"))
    if kind.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise Invalid("Send the files as multipart/form-data.", field="files")
    try:
        parser = spool.parser(options[b"boundary"])
        async for chunk in request.stream():
            await run_in_threadpool(parser.write, chunk)
    except (FormParserError, ClientDisconnect):
        spool.complete = False
    except OSError as error:
        raise Unavailable("The server's disk is full. Tell your administrator.", code="disk_full") from error
    if not spool.complete:
        raise Invalid("The upload is malformed or was cut short. Nothing was stored.", field="files")
