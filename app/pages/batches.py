"""Sending a batch, and watching it."""

from uuid import UUID, uuid4

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict

from app.access.accounts.actor import Actor
from app.features.batches import contents, ending, preview, reading, receiving
from app.features.batches.models import BatchStatus
from app.features.batches.schemas import FileFilter
from app.features.batches.spool import Spool
from app.http.batch_uploads import TAKES_BATCH, spooled
from app.http.dependencies import ThisClinic
from app.http.downloads import CsvResponse, saved_as
from app.http.permissions import Clinician
from app.http.routing import page_router
from app.pages.web.columns import RowPage, choices_among
from app.pages.web.forms import Fields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.clinic import Clinic
from app.platform.storage.paging import Paging

router = page_router()


@router.get("/batches")
def batches_page(request: Request, clinic: ThisClinic, actor: Clinician, query: QueryFields) -> Response:
    page = reading.list_batches(clinic, actor, where=query.parse(Paging))
    return render(request, "batches/list.html", page=page, limits=contents, attempt=uuid4())


@router.post("/batches", dependencies=TAKES_BATCH)
async def send_batch(
    request: Request, clinic: ThisClinic, actor: Clinician, attempt: UUID | None = None
) -> Response:
    async with spooled(clinic, request) as spool:
        return await run_in_threadpool(_check_or_start, request, clinic, actor, spool, attempt)


def _check_or_start(
    request: Request, clinic: Clinic, actor: Actor, spool: Spool, attempt: UUID | None
) -> Response:
    """A table that nobody has been shown, such as one in a large zip, runs only if it raises no question."""
    form = Fields(ImmutableMultiDict(spool.take_fields(lambda name: name not in ("files", "metadata"))))
    choices = choices_among(form.sent.multi_items())
    if form.text("dry_run") or (not choices and preview.needs_a_look(clinic, actor, spool=spool)):
        page = form.parse(RowPage)
        planned = preview.preview_batch(clinic, actor, spool=spool, choices=choices, pictured=page.rows)
        return render(
            request, "batches/preview.html", preview=planned, page=page, halted=not form.text("dry_run")
        )
    batch = receiving.create_batch(
        clinic, actor, spool=spool, choices=choices, key=str(attempt) if attempt else None
    )
    return redirect(request, f"/batches/{batch.id}", flash="The batch is stored. You can leave this page.")


@router.get("/batches/{batch_id}")
def batch_page(
    request: Request, clinic: ThisClinic, actor: Clinician, batch_id: UUID, query: QueryFields
) -> Response:
    batch = reading.read_batch(clinic, actor, batch_id=batch_id)
    page = reading.list_files(clinic, actor, batch_id=batch_id, where=query.parse(FileFilter))
    return render(request, "batches/batch.html", batch=batch, page=page, may_end=ending.may_end(actor, batch))


@router.get("/batches/{batch_id}/progress")
def batch_progress(request: Request, clinic: ThisClinic, actor: Clinician, batch_id: UUID) -> Response:
    batch = reading.read_batch(clinic, actor, batch_id=batch_id)
    if batch.status is not BatchStatus.RUNNING:
        return Response(status_code=204, headers={"HX-Refresh": "true"})
    return render(request, "batches/progress.html", batch=batch)


@router.get("/batches/{batch_id}/results.csv")
def download_results(clinic: ThisClinic, actor: Clinician, batch_id: UUID) -> Response:
    text = reading.results_csv(clinic, actor, batch_id=batch_id)
    headers = saved_as(f"batch-{batch_id.hex[:8]}.csv")
    return CsvResponse(text.encode("utf-8-sig"), headers=headers)  # the BOM tells Excel the encoding


@router.post("/batches/{batch_id}/cancel")
def cancel_batch(request: Request, clinic: ThisClinic, actor: Clinician, batch_id: UUID) -> Response:
    ending.cancel_batch(clinic, actor, batch_id=batch_id)
    return redirect(request, f"/batches/{batch_id}")


@router.post("/batches/{batch_id}/delete")
def delete_batch(request: Request, clinic: ThisClinic, actor: Clinician, batch_id: UUID) -> Response:
    ending.delete_batch(clinic, actor, batch_id=batch_id)
    return redirect(request, "/batches", flash="The batch is deleted. Its cases stay.")
