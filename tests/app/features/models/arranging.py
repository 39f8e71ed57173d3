"""Cases with known scores and histology, and bundles other than the shipped one."""

import shutil
from uuid import UUID

from sqlalchemy import update

from app.chart.models import CaseAssessment
from ml.schemas.assessment import Outcome
from ml.serving.bundle import load_bundle, seal_bundle
from tests.samples import new_case

LOOSE = {
    "benign_cancer_risk": 0.5,
    "benign_melanoma_risk": 0.5,
    "suspicious_cancer_risk": 0.9,
    "max_entropy": 2.0,
}
STRICT = LOOSE | {"benign_cancer_risk": 0.0}


def record_histology(client, case, diagnosis, **more):
    response = client.post(f"/api/v1/cases/{case['id']}/histology", json={"diagnosis": diagnosis, **more})
    assert response.is_success, response.text


def confirmed_case(clinic, client, diagnosis, case=None, image=None, **stored):
    """`stored` overwrites columns of its assessment, since a drawn picture may get any result."""
    made = new_case(client, case, image)
    with clinic.db.write() as session:
        own = CaseAssessment.case_id == UUID(made["id"])
        session.execute(update(CaseAssessment).where(own).values({"outcome": Outcome.UNCERTAIN, **stored}))
    if diagnosis:
        record_histology(client, made, diagnosis)
    return made


def other_bundle(folder):
    """A working bundle with another version: the shipped one, with a threshold of its own."""
    shipped = load_bundle()
    shutil.copytree(shipped.folder, folder)
    thresholds = shipped.thresholds.model_copy(update={"benign_cancer_risk": 0.00123})
    return seal_bundle(folder, shipped.model.model_copy(update={"thresholds": thresholds}))


def set_thresholds(admin, thresholds, **more):
    version = admin.get("/api/v1/model").json()["version"]
    new = {"bundle_version": version, "thresholds": thresholds, **more}
    return admin.put("/api/v1/model/thresholds", json=new)
