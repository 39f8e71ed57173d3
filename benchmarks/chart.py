"""Whether an upload costs more for a patient who has many other lesions.

The photo is too small for the model to read, so the model's time does not hide the chart's.
"""

import io
import time
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID, uuid4

from PIL import Image
from sqlalchemy import update

from app.chart.models import Case
from app.chart.rebuild import rebuild_charts
from app.platform.storage.tables import now
from benchmarks.clinics import DATABASES, Practice, empty_practice
from benchmarks.timing import medians_in_turn, report

LESIONS = 500
_UPLOADS = 40


def main() -> None:
    for database in DATABASES:
        with empty_practice(database) as practice:
            _compare(database, practice)


def _compare(database: str, practice: Practice) -> None:
    photos = [_tiny_photo(number) for number in range(LESIONS + _UPLOADS)]

    def upload(photo: bytes, identifier: str) -> str:
        return str(practice.system.upload(photo, patient={"identifier": identifier, "age": 60})["id"])

    earlier = [upload(photo, "many") for photo in photos[:LESIONS]]
    contenders: dict[str, Callable[[bytes], object]] = {
        "none": lambda photo: upload(photo, uuid4().hex),
        "many": lambda photo: upload(photo, "many"),
    }
    # Cases of one day say the same of the patient and are read as one, so a day for each is the worst case.
    for visits in (25, LESIONS):
        _spread(practice, earlier, visits)
        took = medians_in_turn(contenders, photos[LESIONS:], turn=10, clock=time.process_time)
        detail = f"{took['many'] * 1000:.1f} ms of CPU against {took['none'] * 1000:.1f}"
        work = f"Upload beside {LESIONS} lesions of {visits} visits, {database}"
        report(work, took["many"] / took["none"], "<= 2", detail)


def _tiny_photo(number: int) -> bytes:
    Image.new("RGB", (32, 32), (*divmod(number, 256), 0)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _spread(practice: Practice, case_ids: list[str], visits: int) -> None:
    days = [
        {"id": UUID(case_id), "created_at": now() - timedelta(days=1 + number % visits)}
        for number, case_id in enumerate(case_ids)
    ]
    with practice.clinic.db.write() as session:
        session.execute(update(Case), days)
    rebuild_charts(practice.clinic)
