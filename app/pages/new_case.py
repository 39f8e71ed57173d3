"""The form for a new case, and the checks that run while it is being filled in."""

from base64 import b64encode
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import Request, Response
from pydantic import StringConstraints

from app.chart.cases import intake, photo_checks
from app.chart.cases.retries import ByContent
from app.chart.patients.records import profile_today, read_lesion, read_patient
from app.chart.schemas.entries import LesionEntry, NewCase, PatientEntry, PatientIdentity
from app.http.body_limit import TAKES_IMAGE, TAKES_TWO_IMAGES
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import page_router
from app.pages.web.forms import FormFields
from app.pages.web.responses import redirect, render
from app.platform.errors import Invalid
from app.platform.schemas import Label
from ml.photos.display import display_jpeg
from ml.schemas.presentation import InputModel

router = page_router()
_PREVIEW_SIDE = 1200
_DRAWN_BY_BROWSERS = ("image/jpeg", "image/png", "image/webp")


class _Submission(InputModel):
    submission: Label = ""  # new each time that the form is opened


class _ChosenPhoto(InputModel):
    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
    patient: PatientIdentity = PatientIdentity()


@router.get("/cases/new")
def new_case_page(
    request: Request,
    clinic: ThisClinic,
    actor: Clinician,
    patient_id: UUID | None = None,
    lesion_id: UUID | None = None,
) -> Response:
    """Blank; or for another lesion of a patient; or for a follow-up of a lesion."""
    previous = read_lesion(clinic, actor, lesion_id=lesion_id).cases[0] if lesion_id else None
    patient = read_patient(clinic, actor, patient_id=patient_id) if patient_id and not previous else None
    seen, whose = previous or (patient and patient.newest_case), previous.patient if previous else patient
    # What is on record is shown beside the fields. In them, it would pass for something newly said.
    named = PatientEntry(identifier=whose.identifier, issuer=whose.issuer) if whose else PatientEntry()
    unused = clinic.model.current().assessor.bundle.unused_fields
    return render(
        request,
        "cases/new.html",
        presentation=NewCase(patient=named, lesion=LesionEntry(id=lesion_id)),
        on_record=seen and profile_today(clinic, actor, case=seen),
        previous=previous,
        unused_fields=unused,
        submission=uuid4(),
    )


@router.post("/cases/new/photo", dependencies=[TAKES_IMAGE])
async def check_photo(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    def check() -> Response:
        data = form.file("image").file.read()
        try:
            found = photo_checks.check_photo(clinic, actor, image=data, patient=PatientIdentity())
        except Invalid as error:
            return render(request, "cases/photo_check.html", unusable=error.message)
        preview = b"" if found.media_type in _DRAWN_BY_BROWSERS else display_jpeg(data, _PREVIEW_SIDE)
        return render(request, "cases/photo_check.html", found=found, preview=b64encode(preview).decode())

    return await clinic.gate.run(check)


@router.post("/cases/new/same-image")
def check_same_image(
    request: Request, clinic: ThisClinic, actor: SearchingClinician, form: FormFields
) -> Response:
    """Asked again whenever the patient changes, by the photo's checksum so that it is sent only once."""
    if not (form.text("sha256") and form.text("patient.identifier").strip()):
        return Response()
    chosen = form.parse(_ChosenPhoto)
    warnings = photo_checks.same_image_warnings(clinic, actor, sha256=chosen.sha256, patient=chosen.patient)
    return render(request, "cases/warnings.html", warnings=warnings)


@router.post("/cases/new", dependencies=[TAKES_TWO_IMAGES])
async def create_case(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    new, upload, context = form.parse(NewCase), form.file("image"), form.optional_file("context_image")

    key = ByContent(f"form {form.parse(_Submission).submission}")

    def create() -> UUID:
        image, context_image = upload.file.read(), context.file.read() if context else None
        return intake.create_case(
            clinic, actor, image=image, context_image=context_image, new=new, idempotency_key=key
        ).id

    return redirect(request, f"/cases/{await clinic.gate.run(create)}")
