"""Receiving a batch's files, for both the pages and the REST API."""

from tempfile import TemporaryFile

from fastapi import Depends, Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.access.accounts.actor import Actor
from app.features.batches.contents import MAX_GIGABYTES, MAX_IMAGES
from app.features.batches.receiving import create_batch
from app.features.batches.schemas import BatchDetail
from app.features.batches.spool import Spool
from app.http.body_limit import BodyLimit
from app.http.cookies import CSRF_FIELD, CSRF_HEADER
from app.platform.clinic import Clinic
from app.platform.errors import Forbidden, Invalid, Unavailable

_MAX_PARTS = MAX_IMAGES + 10  # the table and the form's fields are parts too


async def _require_csrf_header(request: Request) -> None:
    """Looking for the CSRF token in the form would read the whole upload into memory."""
    by_key = request.headers.get("Authorization", "").lower().startswith("bearer ")
    if not (by_key or request.headers.get(CSRF_HEADER)):
        raise Forbidden("This form is out of date. Reload the page and try again.", code="csrf_failed")


TAKES_BATCH = (
    Depends(BodyLimit(MAX_GIGABYTES * 2**30, f"A batch may take up to {MAX_GIGABYTES} GB. Split it.")),
    Depends(_require_csrf_header),
)


async def receive_batch(
    clinic: Clinic, actor: Actor, *, request: Request, idempotency_key: str | None
) -> BatchDetail:
    # Not in the system's temporary folder, which is often in memory.
    with TemporaryFile(dir=clinic.settings.data_dir, buffering=0) as file:
        spool = Spool(file, _MAX_PARTS)
        await _read_body(request, spool)
        spool.parts = [part for part in spool.parts if part.filename or part.field != CSRF_FIELD]
        return await run_in_threadpool(create_batch, clinic, actor, spool=spool, key=idempotency_key)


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
