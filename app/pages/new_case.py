"""The form for a new case, and the checks that run while it is being filled in."""

from base64 import b64encode
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import Request, Response
from pydantic import StringConstraints

from app.access.accounts.actor import Actor
from app.chart.cases import intake, photo_checks
from app.chart.cases.retries import ByContent
from app.chart.patients.identity import PROFILE_MISMATCH, RECORD_MISMATCH, Scrutiny
from app.chart.patients.records import known_patient_id, read_lesion, read_record
from app.chart.reading import read_case
from app.chart.schemas.entries import LesionEntry, NewCase, PatientEntry, PatientIdentity
from app.http.body_limit import TAKES_IMAGE, TAKES_TWO_IMAGES
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import page_router
from app.pages.web.forms import Fields, FormFields
from app.pages.web.responses import redirect, render
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid
from app.platform.schemas import Label
from ml.photos.display import display_jpeg
from ml.schemas.presentation import InputModel

router = page_router()
_PREVIEW_SIDE = 1200
_DRAWN_BY_BROWSERS = ("image/jpeg", "image/png", "image/webp")


class _Submission(InputModel):
    submission: Label = ""  # new each time that the form is opened
    confirmed: bool = False  # that it is the right patient, although the age or sex differs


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
    patient_id = previous.patient.id if previous else patient_id
    whose = read_record(clinic, actor, patient_id=patient_id) if patient_id else None
    # What is on record is shown beside the fields. In them, it would pass for something newly said.
    named = PatientEntry(identifier=whose.identifier, issuer=whose.issuer) if whose else PatientEntry()
    unused = clinic.model.current().assessor.bundle.unused_fields
    return render(
        request,
        "cases/new.html",
        presentation=NewCase(patient=named, lesion=LesionEntry(id=lesion_id)),
        on_record=whose or (previous and previous.patient),
        previous=previous,
        unused_fields=unused,
        submission=uuid4(),
    )


@router.post("/cases/new/photo", dependencies=[TAKES_IMAGE])
async def check_photo(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    return await clinic.gate.run(lambda: _checked(request, clinic, actor, form, PatientIdentity()))


@router.post("/cases/{case_id}/photo-checks", dependencies=[TAKES_IMAGE])
async def check_retake(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    def check() -> Response:
        whose = read_case(clinic, actor, case_id=case_id).patient
        patient = PatientIdentity(identifier=whose.identifier, issuer=whose.issuer)
        return _checked(request, clinic, actor, form, patient)

    return await clinic.gate.run(check)


def _checked(
    request: Request, clinic: Clinic, actor: Actor, form: Fields, patient: PatientIdentity
) -> Response:
    data = form.file("image").file.read()
    try:
        found = photo_checks.check_photo(clinic, actor, image=data, patient=patient)
    except Invalid as error:
        return render(request, "cases/photo_check.html", unusable=error.message)
    preview = b"" if found.media_type in _DRAWN_BY_BROWSERS else display_jpeg(data, _PREVIEW_SIDE)
    return render(
        request,
        "cases/photo_check.html",
        found=found,
        warnings=found.warnings if patient.identifier else [],
        preview=b64encode(preview).decode(),
    )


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
    sent = form.parse(_Submission)

    def create() -> Response:
        try:
            case = intake.create_case(
                clinic,
                actor,
                image=upload.file.read(),
                context_image=context.file.read() if context else None,
                new=new,
                idempotency_key=ByContent(f"form {sent.submission}"),
                scrutiny=Scrutiny.in_person(confirmed=sent.confirmed),
            )
        except Conflict as conflict:
            if conflict.code not in (RECORD_MISMATCH, PROFILE_MISMATCH):
                raise
            refusal = render(
                request,
                "cases/contradiction.html",
                differences=conflict.fields,
                can_confirm=conflict.code == PROFILE_MISMATCH,
                patient_id=known_patient_id(clinic, actor, named=new.patient),
            )
            refusal.status_code = conflict.status
            return refusal
        return redirect(request, f"/cases/{case.id}")

    return await clinic.gate.run(create)
