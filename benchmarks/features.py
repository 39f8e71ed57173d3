"""Whether the heavier features cost more than ten times as much for a job of ten times the usual size."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import sleep
from uuid import uuid4
from zipfile import ZipFile

from sqlalchemy import select

from app.chart.models import Case
from app.features.backup.backup import back_up
from benchmarks import large_files
from benchmarks.clinics import CASES_A_DAY, DATABASES, Caller, Practice, empty_practice, work_one_day
from benchmarks.multiply import multiply
from benchmarks.photos import ordinary_photos
from benchmarks.timing import seconds

TARGET = 12  # about ten
_CAMERA_MEGAPIXELS, _DICOM_MEGAPIXELS = 4.8, 1.5  # ten times these is the most that devices save
_BATCH_IMAGES, _HISTOLOGY_ROWS = 30, 200
_ROUNDS = 3

Timings = Iterator[tuple[str, float]]


def main() -> None:
    print("\n| Work, at its usual size | ms | ms at ten times | Ratio |\n|---|--:|--:|--:|")
    with empty_practice("SQLite") as practice:
        _compare(partial(_on_photos, practice.system))
    for database in DATABASES:
        _compare(partial(_on_a_batch, database))
        _compare(partial(_on_histology, database))


def _compare(work: Callable[[int], Timings]) -> None:
    for (name, usual), (_, tenfold) in zip(work(1), work(10), strict=True):
        ratio = f"{tenfold / usual:.1f}{' MISSED' if tenfold > TARGET * usual else ''}"
        print(f"| {name} | {1000 * usual:,.0f} | {1000 * tenfold:,.0f} | {ratio} |", flush=True)


def _on_photos(caller: Caller, times: int) -> Timings:
    photo = large_files.jpeg(times * _CAMERA_MEGAPIXELS)
    cases = [caller.upload(photo)["id"] for _ in range(_ROUNDS)]  # a heat map is drawn once for each
    for name, path in ("PDF report", "report.pdf"), ("Heat map", "heat-map"):
        reads = [partial(caller.send, "GET", f"/api/v1/cases/{case}/{path}") for case in cases]
        yield f"{name}, {_CAMERA_MEGAPIXELS} MP JPEG", median(map(seconds, reads))
    for name, save, megapixels in (
        ("HEIC", large_files.heic, _CAMERA_MEGAPIXELS),
        ("DICOM", large_files.dicom, _DICOM_MEGAPIXELS),
    ):
        uploads = _ROUNDS * [partial(caller.upload, save(times * megapixels))]
        yield f"Upload, {megapixels} MP {name}", median(map(seconds, uploads))


def _on_a_batch(database: str, times: int) -> Timings:
    """The batch's cases, once each has histology, are what is exported and backed up."""
    size = f"{_BATCH_IMAGES} images, {database}"
    with empty_practice(database) as practice, TemporaryDirectory() as folder:
        caller = practice.system
        with caller.client:  # runs the background jobs
            batch = seconds(_assess_batch, caller, _zipped(times * _BATCH_IMAGES))
        yield f"Batch import, {size}", batch
        _import_histology(caller, _results_for_every_case(practice))
        caller.send("PUT", "/api/v1/training-data/basis", json={"basis": "A benchmark"})
        caller.send("PUT", "/api/v1/training-data/basis", json={"basis": "Public images"})
        export = partial(caller.send, "GET", "/api/v1/training-data")
        yield f"Export, {size}", median(map(seconds, _ROUNDS * [export]))
        copies = (Path(folder, str(number)) for number in range(_ROUNDS))
        yield f"Backup, {size}", median(seconds(back_up, practice.clinic.settings, copy) for copy in copies)


def _zipped(images: int) -> bytes:
    archive, photos = io.BytesIO(), ordinary_photos()
    with ZipFile(archive, "w") as files:
        for number in range(images):
            files.writestr(f"{number}.jpg", photos[number % _BATCH_IMAGES])
    return archive.getvalue()


def _assess_batch(caller: Caller, archive: bytes) -> None:
    batch = caller.send("POST", "/api/v1/batches", files={"files": ("batch.zip", archive)}).json()
    while batch["status"] == "running":
        sleep(0.05)
        batch = caller.send("GET", f"/api/v1/batches/{batch['id']}").json()
    if batch["assessed"] != batch["total"]:
        raise RuntimeError(f"Only {batch['assessed']} of {batch['total']} images were assessed.")


def _on_histology(database: str, times: int) -> Timings:
    with empty_practice(database) as practice:
        caller = practice.system
        work_one_day(caller)
        multiply(practice.clinic.db, days=times * _HISTOLOGY_ROWS // CASES_A_DAY)
        results, amendments = (_results_for_every_case(practice, cancer) for cancer in ("bcc", "mel"))
        size = f"{_HISTOLOGY_ROWS} rows, {database}"
        yield f"Histology import, {size}", seconds(_import_histology, caller, results)
        _, slowest = caller.uploading_during(partial(_import_histology, caller, amendments))
        yield f"Slowest upload during an import of {size}", slowest


def _results_for_every_case(practice: Practice, cancer: str = "bcc") -> str:
    """One in four is a cancer."""
    with practice.clinic.db.read() as session:
        ids = session.scalars(select(Case.id).order_by(Case.created_at)).all()
    note = f"Delivery {uuid4().int % 10**8}"  # so that a second file amends every row
    rows = (f"{case_id},{'nv' if row % 4 else cancer},{note}" for row, case_id in enumerate(ids))
    return "\n".join(["case_id,diagnosis,note", *rows])


def _import_histology(caller: Caller, table: str) -> None:
    caller.send("POST", "/api/v1/histology/import?amend=true", files={"file": ("results.csv", table)})
