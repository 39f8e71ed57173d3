"""Aligning two photos and finding similar lesions, against a heat map and at ten times the size."""

import io
from collections.abc import Iterator
from functools import partial
from statistics import median

import numpy as np
from PIL import Image
from sqlalchemy import insert, select

from app.chart.models import CaseImage
from app.features.similar.indexing import keep_index
from app.features.similar.models import LesionVector, SimilarityIndex
from app.features.similar.vectors import vector_of
from benchmarks.clinics import DATABASES, Caller, Practice, empty_practice
from benchmarks.multiply import multiply
from benchmarks.photos import as_phone_photo, ordinary_photos
from benchmarks.timing import report, seconds
from ml.photos.decode import decode

_ROUNDS = 5
_CONFIRMED, _CONFIRMED_A_DAY = 100_000, 20


def main() -> None:
    with empty_practice("SQLite") as practice:
        sizes = {"1.2 MP": (1275, 956), "12 MP": (4032, 3024)}
        small, large = (_aligning(practice.system, name, size) for name, size in sizes.items())
    report("Aligning, ten times the pixels", large / small, "<= 10", "")
    for database in DATABASES:
        few, many = (_searching(database, count) for count in (_CONFIRMED // 10, _CONFIRMED))
        report(f"Similar lesions, ten times as many, {database}", many / few, "<= 10", "")


def _aligning(caller: Caller, name: str, size: tuple[int, int]) -> float:
    """Each pair is new to the server, so nothing is remembered."""
    cases = []
    for photo in ordinary_photos()[:_ROUNDS]:
        baseline, turned = _photographed_twice(photo, size)
        cases.append(caller.upload(turned, lesion={"id": caller.upload(baseline)["lesion"]["id"]})["id"])
    return _against_heat_maps(f"Aligning two photos of {name}", caller, cases, "comparison")


def _photographed_twice(photo: bytes, size: tuple[int, int]) -> Iterator[bytes]:
    image = Image.open(io.BytesIO(as_phone_photo(photo))).resize(size)
    for angle in (0, 180):
        image.rotate(angle).save(file := io.BytesIO(), "JPEG", quality=92)
        yield file.getvalue()


def _searching(database: str, count: int) -> float:
    with empty_practice(database) as practice:
        _confirm(practice, count)
        name, photos = f"Similar lesions of {count:,}, {database}", ordinary_photos()[-_ROUNDS:]
        for caller, who, wanted in (
            (practice.newcomer, ", none visible", "too_few"),
            (practice.system, "", "offered"),
        ):
            cases = [caller.upload(photo)["id"] for photo in photos]
            answer = caller.send("GET", f"/api/v1/cases/{cases[0]}/similar-lesions").json()
            if answer["availability"] != wanted:
                raise RuntimeError(f"The answer was {answer}.")
            taken = _against_heat_maps(name + who, caller, cases, "similar-lesions")
    return taken


def _confirm(practice: Practice, count: int) -> None:
    """The copies have no images, so they get random vectors, which take as long to search."""
    caller, clinic, photos = practice.system, practice.clinic, ordinary_photos()
    for number in range(_CONFIRMED_A_DAY):
        case = caller.upload(photos[number])
        caller.post(f"/cases/{case['id']}/histology", diagnosis="nv" if number % 4 else "bcc")
    multiply(clinic.db, days=count // _CONFIRMED_A_DAY)
    keep_index(clinic)
    width = len(vector_of(clinic.model.current().assessor, decode(photos[0])))
    chance = np.random.default_rng(0)
    with clinic.db.write() as session:
        index_id = session.scalar(select(SimilarityIndex.id))
        images = session.execute(select(CaseImage.case_id, CaseImage.id.label("image_id"))).mappings()
        rows = [
            {**image, "index_id": index_id, "number": number, "vector": chance.bytes(width)}
            for number, image in enumerate(images, 1)
        ]
        session.execute(insert(LesionVector), rows)
        if not clinic.db.is_sqlite:
            session.connection().exec_driver_sql("ANALYZE lesion_vectors")  # as autovacuum would
    keep_index(clinic)  # reads them into memory, as it does within a minute of a server's start


def _against_heat_maps(name: str, caller: Caller, case_ids: list[str], part: str) -> float:
    read = partial(caller.send, "GET")
    in_turn = [
        [seconds(read, f"/api/v1/cases/{case}/{each}") for each in (part, "heat-map")] for case in case_ids
    ]
    work, heat_map = (float(median(each)) for each in zip(*in_turn, strict=True))
    report(f"{name} / a heat map", work / heat_map, "< 1", f"{1000 * work:.0f} ms, {1000 * heat_map:.0f} ms")
    return work
