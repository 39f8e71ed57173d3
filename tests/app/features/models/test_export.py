import csv
import io
import zipfile
from uuid import UUID

import numpy as np
import pytest
from PIL import Image

from app.features.erasure.erase import case_without_patient, erase
from app.features.erasure.schemas import Confirmation
from app.features.models import export
from app.platform.errors import Unavailable
from ml.photos.decode import decode
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import Presentation
from ml.tables.labelled import read_dataset
from tests.app.features.models.arranging import confirmed_case, record_histology
from tests.samples import all_pages, encoded, picture

FACTS = {
    "patient": {
        "age": 67,
        "sex": "male",
        "fitzpatrick": 2,
        "ethnicity": "non_hispanic",
        "geography": "above_tropic_of_cancer",
    },
    "lesion": {"site": "head_neck", "size_mm": 6.5},
    "findings": {"ulceration": True, "pigment_network": False},
}


@pytest.fixture(autouse=True)
def clinic_wide_basis(api):
    api("admin").put("/api/v1/training-data/basis", json={"basis": "Ethics approval 12"}).raise_for_status()


def download(client):
    response = client.get("/api/v1/training-data")
    assert response.headers["Content-Type"] == "application/zip", response.text
    return zipfile.ZipFile(io.BytesIO(response.content))


def rows_of(archive):
    return list(csv.DictReader(io.StringIO(archive.read(export.TABLE_NAME).decode())))


def test_it_holds_those_who_agreed_and_under_a_basis_all_who_did_not_refuse(clinic, api):
    admin = api("admin")
    for number, (diagnosis, agrees) in enumerate({"bcc": True, "mel": False, "nv": None}.items()):
        patient = {"identifier": f"A-{number}", "name": "Ada Secret", "consents_to_training": agrees}
        confirmed_case(clinic, admin, diagnosis, {"patient": patient}, picture(number))
    archive = download(admin)
    assert {row["diagnosis"] for row in rows_of(archive)} == {"bcc", "nv"}
    assert b"Secret" not in archive.read(export.TABLE_NAME)
    assert admin.put("/api/v1/training-data/basis", json={}).json() is None
    assert {row["diagnosis"] for row in rows_of(download(admin))} == {"bcc"}


def test_training_reads_the_export_back(clinic, api, tmp_path):
    admin, known = api("admin"), {"patient": {"identifier": "MRN-1"}}
    confirmed_case(clinic, admin, "bcc", FACTS, picture(1))
    confirmed_case(clinic, admin, "mel", known, picture(2))
    confirmed_case(clinic, admin, "nv", known, picture(3))
    confirmed_case(clinic, admin, "other_malignant", image=picture(4))
    download(admin).extractall(tmp_path / "export")

    read = {image.raw_diagnosis: image for image in read_dataset(tmp_path / "export")}
    assert {name: (image.diagnosis, image.malignant) for name, image in read.items()} == {
        "bcc": ("bcc", True),
        "mel": ("mel", True),
        "nv": ("nv", False),
        "other_malignant": (None, True),
    }
    assert read["bcc"].presentation == Presentation(**FACTS)
    assert np.array_equal(decode(read["bcc"].path.read_bytes()).view, decode(picture(1)).view)
    assert read["mel"].lesion_group == read["nv"].lesion_group != read["bcc"].lesion_group


def test_nothing_in_it_leads_back_to_the_patient(clinic, api):
    exif = Image.Exif()
    exif[0x013B] = "Dr Tagged"
    tagged = encoded(Image.open(io.BytesIO(picture())), exif=exif, comment="Dr Tagged")
    admin = api("admin")
    entered = {
        "patient": {"identifier": "MRN-77", "age": 103},
        "external_id": "VISIT-9",
        "question": "Ask Bo?",
    }
    case = confirmed_case(clinic, admin, "scc", entered, tagged)
    archive = download(admin)

    everything = " ".join(archive.namelist()).encode() + b"".join(map(archive.read, archive.namelist()))
    ids = [UUID(each) for each in (case["id"], case["patient"]["id"], case["lesion"]["id"], case["image_id"])]
    for secret in ("MRN-77", "VISIT-9", "Ask Bo", "Dr Tagged", *(each.hex[:8] for each in ids)):
        assert secret.encode() not in everything
    assert Image.open(archive.open(archive.namelist()[0])).info == {}
    assert {member.date_time[0] for member in archive.infolist()} == {1980}
    assert rows_of(archive)[0]["age"] == "90"
    assert rows_of(download(admin)) == rows_of(archive)


def test_only_standing_results_of_usable_photos_are_exported_and_audited(clinic, api, monkeypatch):
    monkeypatch.setattr(export, "_CASES_AT_A_TIME", 1)
    admin = api("admin")
    confirmed_case(clinic, admin, None)
    confirmed_case(clinic, admin, "mel", outcome=Outcome.RETAKE)
    assert admin.get("/api/v1/training-data").json()["code"] == "nothing_to_export"
    amended, plain = confirmed_case(clinic, admin, "nv"), confirmed_case(clinic, admin, "df")
    first = admin.get(f"/api/v1/cases/{amended['id']}").json()["histology"]
    record_histology(admin, amended, "bcc", amends=first["id"])

    assert sorted(row["diagnosis"] for row in rows_of(download(admin))) == ["bcc", "df"]
    counts = admin.get("/api/v1/training-data/counts").json()
    assert {name: count for name, count in counts.items() if count} == {"bcc": 1, "df": 1}
    exported = all_pages(admin, "/api/v1/audit", action="case.exported")
    assert sorted(event["subject"]["id"] for event in exported) == sorted([amended["id"], plain["id"]])
    assert len(all_pages(admin, "/api/v1/audit", action="dataset.exported")) == 1


def test_it_streams_an_image_at_a_time_and_leaves_out_a_case_erased_meanwhile(clinic, api):
    admin = api("admin")
    last = max(UUID(confirmed_case(clinic, admin, "nv")["id"]) for _ in range(3))
    chunks = export.export_confirmed(clinic, admin.actor)
    first = next(chunks)
    assert first.count(b"\x89PNG") == 1
    erase(
        clinic,
        admin.actor,
        find=case_without_patient,
        subject_id=last,
        typed=Confirmation(confirmation=last.hex[:8]),
    )
    assert len(rows_of(zipfile.ZipFile(io.BytesIO(first + b"".join(chunks))))) == 2


def test_a_missing_image_fails_the_download_rather_than_shortening_it(clinic, api):
    admin = api("admin")
    clinic.images.delete(UUID(confirmed_case(clinic, admin, "nv")["image_id"]))
    sent = io.BytesIO()
    with pytest.raises(Unavailable):
        sent.writelines(export.export_confirmed(clinic, admin.actor))
    assert not zipfile.is_zipfile(sent)
