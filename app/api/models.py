from typing import Annotated

from fastapi import File, Query, UploadFile

from app.features.models import bundles, card, choices, consent, export, preview
from app.features.models.schemas import (
    BundleView,
    ChoiceView,
    ModelView,
    ModelWithCard,
    NewThresholds,
    NewTrainingBasis,
    Preview,
    Proposal,
    Switch,
    TrainingBasisView,
)
from app.http.body_limit import TAKES_BUNDLE
from app.http.dependencies import ThisClinic
from app.http.downloads import ZipDownload
from app.http.permissions import Admin, Clinician, SearchingAdmin
from app.http.routing import api_router
from app.platform.storage.paging import Page, Paging
from ml.vocabulary import Pathology

router = api_router("Model")


@router.get("/model")
def read_model(clinic: ThisClinic, actor: Clinician) -> ModelWithCard:
    """The bundle and thresholds that new assessments use, and the bundle's model card."""
    return card.read_card(clinic)


@router.post("/model/thresholds/preview")
def preview_thresholds(clinic: ThisClinic, actor: SearchingAdmin, proposal: Proposal) -> Preview:
    """Workload against missed cancers under other thresholds. Changes nothing."""
    return preview.preview_thresholds(clinic, proposal=proposal)


@router.put("/model/thresholds")
def set_thresholds(clinic: ThisClinic, actor: Admin, new: NewThresholds) -> ModelView:
    """Set the thresholds for the bundle in use; to revert, send those of an earlier change.

    409 `misses_more_cancers` until `accepted_misses` confirms what the preview shows, and
    409 `bundle_changed` if another bundle is now in use.
    """
    return choices.set_thresholds(clinic, actor, new=new)


@router.get("/model/history")
def list_model_changes(
    clinic: ThisClinic, actor: Admin, paging: Annotated[Paging, Query()]
) -> Page[ChoiceView]:
    """Every change of thresholds or bundle, newest first."""
    return choices.list_choices(clinic, paging=paging)


@router.get("/model/bundles")
def list_bundles(clinic: ThisClinic, actor: Admin) -> list[BundleView]:
    """The shipped bundle, then the installed ones."""
    return bundles.list_bundles(clinic)


@router.post("/model/bundles", status_code=201, dependencies=[TAKES_BUNDLE])
def install_bundle(
    clinic: ThisClinic,
    actor: Admin,
    files: Annotated[list[UploadFile], File(description="The bundle's files, or one zip of them.")],
) -> BundleView:
    """Check, self-test and keep a bundle, without using it yet. 422 `bad_bundle` names any fault."""
    return bundles.install_bundle(clinic, actor, files=[(file.filename or "", file.file) for file in files])


@router.put("/model/bundle")
def switch_bundle(clinic: ThisClinic, actor: Admin, switch: Switch) -> ModelView:
    """Use another bundle on every server, with the thresholds last set for it. Old assessments stay."""
    return choices.switch_bundle(clinic, actor, switch=switch)


@router.get("/training-data/basis")
def read_training_basis(clinic: ThisClinic, actor: Admin) -> TrainingBasisView | None:
    """The clinic-wide basis for training. With none, the export holds only patients who agreed."""
    return consent.read_basis(clinic)


@router.put("/training-data/basis")
def record_training_basis(
    clinic: ThisClinic, actor: Admin, new: NewTrainingBasis
) -> TrainingBasisView | None:
    """Under a basis, the export holds every patient who has not refused, and cases with no patient."""
    return consent.record_basis(clinic, actor, new=new)


@router.get("/training-data/counts")
def count_training_data(clinic: ThisClinic, actor: Admin) -> dict[Pathology, int]:
    """How many cases of each diagnosis an export would hold."""
    return export.count_confirmed(clinic)


@router.get(
    "/training-data",
    response_class=ZipDownload,
    responses={
        200: {"content": {ZipDownload.media_type: {"schema": {"type": "string", "format": "binary"}}}}
    },
)
def export_training_data(clinic: ThisClinic, actor: Admin) -> ZipDownload:
    """Cases with histology and consent, without identifiers, for `lesionwise train`. 409 if none."""
    return ZipDownload(export.export_confirmed(clinic, actor))
