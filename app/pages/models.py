"""Thresholds, bundles and training data for the admin, and the model card for everyone."""

from fastapi import Request, Response
from pydantic import Field
from starlette.datastructures import UploadFile

from app.features.models import bundles, choices, consent, export
from app.features.models.card import card_html, read_card
from app.features.models.preview import preview_thresholds
from app.features.models.schemas import NewThresholds, NewTrainingBasis, Proposal, Switch
from app.http.body_limit import TAKES_BUNDLE
from app.http.dependencies import ThisClinic
from app.http.downloads import ZipDownload
from app.http.permissions import Admin, Clinician, SearchingAdmin
from app.http.routing import page_router
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.errors import Invalid
from app.platform.inference.archive import MAX_BUNDLE_BYTES
from app.platform.storage.paging import Paging
from ml.schemas.presentation import InputModel
from ml.schemas.thresholds import Thresholds

router = page_router()


class _StartingThresholds(InputModel):
    """The number of the earlier change whose thresholds fill the form; 0 for the bundle's own."""

    offer: int | None = Field(None, ge=0, lt=2**31)


@router.get("/model-card")
def model_card_page(request: Request, clinic: ThisClinic, actor: Clinician) -> Response:
    model = read_card(clinic)
    return render(request, "governance/card.html", model=model, card=card_html(model.card))


@router.get("/admin/model")
def thresholds_page(request: Request, clinic: ThisClinic, actor: Admin, query: QueryFields) -> Response:
    model, offer = choices.read_model(clinic), query.parse(_StartingThresholds).offer
    offered = model.thresholds if offer is None else choices.thresholds_of(clinic, number=offer)
    return render(
        request,
        "governance/thresholds.html",
        model=model,
        preview=preview_thresholds(clinic, proposal=Proposal(thresholds=offered)),
        history=choices.list_choices(clinic, paging=query.parse(Paging, limit=10)),
        fields=Thresholds.model_json_schema()["properties"],
    )


@router.post("/admin/model/preview")
def preview_fragment(
    request: Request, clinic: ThisClinic, actor: SearchingAdmin, form: FormFields
) -> Response:
    try:
        proposal = Proposal(thresholds=form.parse(Thresholds))
    except Invalid as error:  # half-typed, so say so in place of figures that no longer fit
        titles = {name: field.title for name, field in Thresholds.model_fields.items()}
        return render(request, "governance/no_preview.html", problems=error.fields, titles=titles)
    return render(request, "governance/preview.html", preview=preview_thresholds(clinic, proposal=proposal))


@router.post("/admin/model/thresholds")
def set_thresholds(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    choices.set_thresholds(clinic, actor, new=form.parse(NewThresholds, thresholds=form.parse(Thresholds)))
    return redirect(request, "/admin/model", flash="New assessments now use these thresholds.")


@router.get("/admin/model/bundles")
def bundles_page(request: Request, clinic: ThisClinic, actor: Admin) -> Response:
    return render(
        request,
        "governance/bundles.html",
        model=choices.read_model(clinic),
        bundles=bundles.list_bundles(clinic),
        max_megabytes=MAX_BUNDLE_BYTES >> 20,
    )


@router.post("/admin/model/bundles", dependencies=[TAKES_BUNDLE])
def install_bundle(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    form.file("files")  # refuses an empty choice
    uploads = [upload for upload in form.sent.getlist("files") if isinstance(upload, UploadFile)]
    bundles.install_bundle(clinic, actor, files=[(upload.filename or "", upload.file) for upload in uploads])
    return redirect(
        request, "/admin/model/bundles", flash="The bundle passed its checks. It is not in use yet."
    )


@router.post("/admin/model/switch")
def switch_bundle(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    choices.switch_bundle(clinic, actor, switch=form.parse(Switch, bundle_id=form.text("bundle_id") or None))
    return redirect(request, "/admin/model/bundles", flash="New assessments now use this bundle.")


@router.get("/admin/model/training-data")
def training_data_page(request: Request, clinic: ThisClinic, actor: Admin) -> Response:
    return render(
        request,
        "governance/training_data.html",
        model=choices.read_model(clinic),
        counts=export.count_confirmed(clinic),
        basis=consent.read_basis(clinic),
    )


@router.post("/admin/model/training-data/basis")
def record_training_basis(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    basis = consent.record_basis(clinic, actor, new=form.parse(NewTrainingBasis))
    flash = "The basis is recorded." if basis else "The export now holds only patients who agreed."
    return redirect(request, "/admin/model/training-data", flash=flash)


@router.post("/admin/model/training-data")
def export_training_data(clinic: ThisClinic, actor: Admin) -> Response:
    return ZipDownload(export.export_confirmed(clinic, actor))
