"""A visit as it is entered and shown."""

from datetime import date, datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from app.access.accounts.actor import AccountName
from app.chart.body_map.pins import BodyView, Pin
from app.chart.schemas.cases import CaseView, CaseWarning
from app.chart.schemas.entries import NewPatient
from app.chart.schemas.patients import PatientBanner, PatientRecord
from app.chart.schemas.results import ReasonView
from app.chart.terms import ImageKind, Term
from app.platform.schemas import Label, Prose, View
from app.platform.storage.paging import Paging
from ml.schemas.presentation import InputModel
from ml.vocabulary import Side, Site

MOST_PHOTOS = 100  # in the tray, removed ones included
MOST_LESIONS = 100


class VisitStatus(Term):
    OPEN = "open"
    SIGNED = "signed"
    CHANGED = "changed"


class VisitPatient(InputModel):
    """Give one of the two."""

    patient_id: UUID | None = Field(None, description="A patient on record.")
    patient: NewPatient | None = Field(None, description="Found by an identifier, or else registered.")

    @model_validator(mode="after")
    def _names_one_patient(self) -> Self:
        if bool(self.patient_id) == bool(self.patient):
            raise ValueError("Choose a patient on record, or enter one.")
        return self


class Destination(InputModel):
    """Give one of `pin`, `region` and `lesion_id`."""

    pin: Pin | None = Field(None, description="A point on the body map, which sets the site and side.")
    region: Label | None = Field(None, description="A region of the body map, which is pinned in its middle.")
    lesion_id: UUID | None = Field(None, description="One of the patient's lesions.")
    patient_id: UUID | None = Field(None, description="Refused if the visit is no longer this patient's.")

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if sum(map(bool, (self.pin, self.region, self.lesion_id))) != 1:
            raise ValueError("Give a pin, a region or a lesion.")
        return self


class Placement(Destination):
    kind: ImageKind = Field(
        ImageKind.DERMOSCOPIC, description="An overview or close-up needs a lesion that is in this visit."
    )


class Move(Destination):
    new_lesion: bool = Field(
        False, description="With a pin or region: part the case from its lesion's earlier cases."
    )


class LesionLabel(InputModel):
    label: Label | None = Field(None, description="Null restores the name of the pin's region.")


class VisitNote(InputModel):
    note: Prose = ""


class Discharge(InputModel):
    case_ids: list[UUID] = Field(
        max_length=MOST_LESIONS,
        description="The `dischargeable_ids` that you read. Any that no longer is one is left as it is.",
    )


class Signing(InputModel):
    version: Label = Field(description="The one that you read. Refused if the visit has changed since.")
    note: Prose | None = Field(None, description="Replaces the visit's note.")
    accept_gaps: bool = Field(False, description="Sign although the visit has `gaps`.")


class VisitFilter(Paging):
    patient_id: UUID | None = None
    unfinished: bool = Field(False, description="Never signed, or the patient's last and changed since.")
    mine: bool = Field(False, description="Only visits that the caller opened.")


class TrayPhotoView(View):
    id: UUID
    created_at: datetime
    check: Literal["suspicious", "uncertain", "retake", "ready"] = Field(
        description="`ready` does not mean benign: the site can still change the result."
    )
    summary: str
    reasons: list[ReasonView] = Field(description="Why it must be retaken.")
    warnings: list[CaseWarning]


class OtherLesion(View):
    id: UUID
    number: int | None
    label: str | None
    site: Site | None
    side: Side | None
    pin: Pin | None
    last_case_id: UUID
    last_seen_at: datetime
    recall_on: date | None


class Gap(View):
    case_id: UUID
    code: Literal["warning", "not_placed", "retake", "no_plan"]
    message: str


class SignatureView(View):
    id: UUID
    created_at: datetime
    number: int = Field(description="Each after the first amends the one before.")
    author: AccountName
    version: str
    note: str


class PhoneLinkView(View):
    expires_at: datetime
    connected: bool = Field(description="A phone has opened it.")


class _VisitBase(View):
    id: UUID
    created_at: datetime
    author: AccountName
    status: VisitStatus = Field(description="`changed` if the last signature no longer covers it.")


class VisitSummary(_VisitBase):
    patient: PatientBanner
    lesion_count: int
    tray_count: int
    suspicious_count: int = Field(description="Of its lesions and the photos in its tray.")


class VisitView(_VisitBase):
    code: str = Field(description="Shown on the phone too, to tell that it is adding to this visit.")
    version: str = Field(description="Changes with anything that a signature covers.")
    patient: PatientRecord
    note: str
    cases: list[CaseView] = Field(description="One for each lesion, the worst first.")
    tray: list[TrayPhotoView] = Field(
        description="Photos not yet placed, oldest first. They stop a signature."
    )
    removed_photo_ids: list[UUID] = Field(description="Taken out of the tray. They can be put back.")
    other_lesions: list[OtherLesion] = Field(description="The patient's lesions that are not in this visit.")
    follow_up_ids: list[UUID] = Field(description="The cases whose lesion has an earlier one.")
    planned_ids: list[UUID] = Field(description="The cases whose plan was made on what they now show.")
    dischargeable_ids: list[UUID] = Field(
        description="Likely benign, placed, without a plan, and not recalled."
    )
    gaps: list[Gap] = Field(description="What is unfinished in its cases.")
    signatures: list[SignatureView] = Field(description="Oldest first.")
    phone_link: PhoneLinkView | None

    @property
    def signature(self) -> SignatureView | None:
        """The one that covers the visit as it stands."""
        return self.signatures[-1] if self.status is VisitStatus.SIGNED else None


class IssuedPhoneLink(View):
    url: str = Field(description="Show it as a QR code. It is a secret, and is never given again.")
    expires_at: datetime
    reachable: bool = Field(description="False if the address names only the computer that it is opened on.")


class PhoneSession(View):
    code: str = Field(description="The visit's, to compare with the one on the computer.")
    seconds_left: int


class PhonePhoto(View):
    retake_reasons: list[ReasonView] = Field(description="Empty if it is a usable dermoscopic photo.")


class BodyRegion(View):
    name: str
    view: BodyView
    site: Site
    side: Side
