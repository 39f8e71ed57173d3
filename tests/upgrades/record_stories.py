"""How `stories-0.2.0.zip` was made: cases that the release stored with flags and copied facts.

It runs only in a checkout of 0.2.0: `PYTHONPATH=. python PATH/record_stories.py PATH/stories-0.2.0`.
"""

import itertools
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from uuid import UUID

from app.accounts.keys import create_key
from app.accounts.schemas import NewKey
from app.batches.assessing import assess_next
from app.clinic import Clinic
from app.operations.backup import back_up
from app.settings import Settings
from ml.assessment import ImageResult
from ml.assessor import Assessor

from ml.vocabulary import Diagnosis
from tests.lived_in import client_of
from tests.samples import new_case, picture

BENIGN, SUSPICIOUS = 0.001, 0.98
SEEDS = itertools.count()


def photo():
    return picture(next(SEEDS), (80, 60))


def read_as(risk):
    result = ImageResult(
        probabilities=dict.fromkeys(Diagnosis, 0) | {"mel": risk, "nv": 1 - risk},
        cancer_risk=risk,
        entropy=0.1,
        disagreement=0.02,
        ambiguity=0.08,
        member_cancer_risks=[risk] * 30,
        cannot_rule_out=["mel" if risk > 0.5 else "nv"],
        unfamiliarity=0.5,
    )
    return patch.object(Assessor, "_read", return_value=(result, []))


def tell_stories(clinic, client):
    def case(name, risk, patient=None, age=None, follows=None):
        entered = {"external_id": name, "patient": {"identifier": patient, "age": age}}
        with read_as(risk):
            return new_case(
                client, entered | {"lesion": {"id": follows and follows["lesion"]["id"]}}, photo()
            )

    def post(case, part, **body):
        return client.post(f"/api/v1/cases/{case['id']}/{part}", json=body).raise_for_status().json()

    def add_and_withdraw(case, part, risk):
        path = f"/api/v1/cases/{case['id']}"
        with read_as(risk):
            added = client.post(f"{path}/{part}", files={"image": photo()}).raise_for_status().json()
        with read_as(case["assessment"]["image"]["cancer_risk"]):
            client.delete(f"{path}/images/{added['images'][-1]['id']}").raise_for_status()

    def amend(case, **body):
        return post(case, "histology", amends=case["histology"]["id"], **body)

    add_and_withdraw(case("wrong alarm withdrawn", BENIGN), "retake", SUSPICIOUS)
    add_and_withdraw(case("context withdrawn", BENIGN), "context-images", BENIGN)
    wrong_clearance = case("wrong clearance withdrawn", SUSPICIOUS)
    add_and_withdraw(wrong_clearance, "retake", BENIGN)
    post(wrong_clearance, "histology", diagnosis="mel")

    missed = case("missed", BENIGN, "M-1", 50)
    post(case("missed, follow-up", BENIGN, follows=missed), "histology", diagnosis="mel")
    feared = case("feared", SUSPICIOUS)
    post(case("feared, follow-up", BENIGN, follows=feared), "histology", diagnosis="mel")

    benign = post(case("benign histology", SUSPICIOUS), "plans", action="biopsy")
    post(benign, "histology", diagnosis="nv")
    excised = post(case("amended while awaited", SUSPICIOUS), "histology", diagnosis="mel")
    amend(post(excised, "plans", action="excise"), diagnosis="mel", note="Breslow depth 1.2 mm.")
    misfiled = post(case("result withdrawn", SUSPICIOUS), "histology", diagnosis="mel")
    post(amend(misfiled, withdrawn=True), "histology", diagnosis="bkl")

    case("child, age unknown", BENIGN, "C-1")
    case("child", BENIGN, "C-1", 9)
    post(case("discharged", SUSPICIOUS), "plans", action="discharge")
    answered = post(post(case("answer seen", BENIGN), "referrals"), "verdicts", decision="discharge")
    post(answered, "seen", verdict_id=answered["referral"]["verdict"]["id"])

    case("batch patient", BENIGN, "B-1", 40)
    files = {
        "assessed.jpg": photo(),
        "failed.jpg": photo()[:700],
        "waiting.jpg": photo(),
        "other.jpg": photo(),
    }
    rows = "".join(f"{name},{'B-2' if name == 'other.jpg' else 'B-1'},{name}\n" for name in files)
    parts = [("files", file) for file in files.items()]
    table = ("metadata", ("table.csv", f"image_id,patient_id,external_id\n{rows}"))
    batch = client.post("/api/v1/batches", files=[*parts, table]).raise_for_status().json()
    with read_as(BENIGN):
        for _ in range(2):
            assess_next(clinic, UUID(batch["id"]))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        settings = Settings(data_dir=Path(scratch, "data"), database_url=None, image_store_url=None)
        with Clinic(settings) as clinic:
            key = create_key(clinic, None, new=NewKey(name="Records system", role="admin")).token
            tell_stories(clinic, client := client_of(clinic, key))
            cases = client.get("/api/v1/cases").json()["items"]
        back_up(settings, Path(scratch, "kept", "backup"))
        Path(scratch, "kept", "answers.json").write_text(json.dumps({"key": key, "cases": cases}))
        shutil.make_archive(sys.argv[1], "zip", Path(scratch, "kept"))
