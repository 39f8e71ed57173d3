from typing import Annotated, Any
from uuid import UUID

from fastapi import Header, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.chart.column_choices import CHOICES_DESCRIPTION, choices_in
from app.features.batches import ending, preview, reading, receiving
from app.features.batches.contents import MAX_IMAGES
from app.features.batches.schemas import BatchDetail, BatchFileView, BatchPreview, BatchView, FileFilter
from app.features.batches.spool import Spool
from app.http.batch_uploads import TAKES_BATCH, spooled
from app.http.dependencies import ThisClinic
from app.http.downloads import CsvResponse
from app.http.permissions import Clinician
from app.http.routing import API_PREFIX, api_router
from app.platform.schemas import Label
from app.platform.storage.paging import Page, Paging

router = api_router("Batches")

# The handler reads the body itself, so FastAPI cannot describe it.
_FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
_FORM = {
    "type": "object",
    "required": ["files"],
    "properties": {
        "files": {
            "type": "array",
            "items": _FILE,
            "minItems": 1,
            "description": f"Images, and zip files of images: up to {MAX_IMAGES:,} images in all.",
        },
        "metadata": {**_FILE, "description": "CSV or Excel, with each file's name under `image_id`."},
        "columns": {"type": "string", "description": CHOICES_DESCRIPTION},
    },
}


def _body(form: dict[str, Any]) -> dict[str, object]:
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": form}}}}


def _choices(spool: Spool) -> dict[str, str]:
    return choices_in(dict(spool.take_fields(lambda name: name == "columns")).get("columns"))


@router.post("/batches", status_code=202, dependencies=TAKES_BATCH, openapi_extra=_body(_FORM))
async def create_batch(
    request: Request,
    clinic: ThisClinic,
    actor: Clinician,
    response: Response,
    idempotency_key: Annotated[
        Label | None, Header(description="Any unique text. Sending it again gives the same batch.")
    ] = None,
) -> BatchDetail:
    """Store many images, to become cases in the background. Poll the batch until it stops `running`."""
    async with spooled(clinic, request) as spool:
        batch = await run_in_threadpool(
            receiving.create_batch, clinic, actor, spool=spool, choices=_choices(spool), key=idempotency_key
        )
    response.headers["Location"] = f"{API_PREFIX}/batches/{batch.id}"
    return batch


@router.post(
    "/batches/preview",
    dependencies=TAKES_BATCH,
    openapi_extra=_body({name: part for name, part in _FORM.items() if name != "required"}),
)
async def preview_batch(request: Request, clinic: ThisClinic, actor: Clinician) -> BatchPreview:
    """How the columns and rows would be read. Nothing is stored, and the table may come alone."""
    async with spooled(clinic, request) as spool:
        return await run_in_threadpool(
            preview.preview_batch, clinic, actor, spool=spool, choices=_choices(spool)
        )


@router.get("/batches")
def list_batches(clinic: ThisClinic, actor: Clinician, where: Annotated[Paging, Query()]) -> Page[BatchView]:
    """Newest first. A key limited to its own cases sees only its own batches."""
    return reading.list_batches(clinic, actor, where=where)


@router.get("/batches/{batch_id}")
def read_batch(clinic: ThisClinic, actor: Clinician, batch_id: UUID) -> BatchDetail:
    """Its progress."""
    return reading.read_batch(clinic, actor, batch_id=batch_id)


@router.get("/batches/{batch_id}/files")
def list_batch_files(
    clinic: ThisClinic, actor: Clinician, batch_id: UUID, where: Annotated[FileFilter, Query()]
) -> Page[BatchFileView]:
    """Each file with its case or its error, in the order sent."""
    return reading.list_files(clinic, actor, batch_id=batch_id, where=where)


@router.get("/batches/{batch_id}/results.csv", response_class=CsvResponse)
def download_batch_results(clinic: ThisClinic, actor: Clinician, batch_id: UUID) -> Response:
    """A row for each file, in UTF-8. No cell can run as a spreadsheet formula."""
    return CsvResponse(reading.results_csv(clinic, actor, batch_id=batch_id))


@router.post("/batches/{batch_id}/cancel")
def cancel_batch(clinic: ThisClinic, actor: Clinician, batch_id: UUID) -> BatchDetail:
    """Drop the images that still wait. For whoever sent the batch, or an admin."""
    return ending.cancel_batch(clinic, actor, batch_id=batch_id)


@router.delete("/batches/{batch_id}", status_code=204)
def delete_batch(clinic: ThisClinic, actor: Clinician, batch_id: UUID) -> None:
    """Cancel it, and forget its file names and errors. Its cases stay."""
    ending.delete_batch(clinic, actor, batch_id=batch_id)
