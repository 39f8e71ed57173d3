"""The model in use, changes to it, and what a change would do."""

from datetime import datetime
from uuid import UUID

from pydantic import Field

from app.access.accounts.actor import AccountName
from app.platform.schemas import Label, Prose, View
from ml.schemas.presentation import InputModel
from ml.schemas.thresholds import Thresholds


class ModelView(View):
    version: str = Field(description="Of the bundle in use. New assessments carry it as `model_version`.")
    bundle_id: UUID | None = Field(description="Null for the shipped bundle.")
    change: int = Field(description="The number of the latest change in the history, or 0.")
    thresholds: Thresholds = Field(description="In force.")
    bundle_thresholds: Thresholds = Field(description="The bundle's own.")
    unused_fields: list[str] = Field(description="Entered fields that the findings score does not use.")
    lapsed_for: str | None = Field(
        description="Set after an upgrade: the bundle for which the clinic's thresholds were set. "
        "They no longer apply."
    )
    fault: str | None = Field(description="Why this server is not using the bundle that was chosen.")


class ModelWithCard(ModelView):
    card: str = Field(description="Markdown: its data, its figures under its own thresholds, and its limits.")


class Proposal(InputModel):
    thresholds: Thresholds | None = Field(None, description="Null for the bundle's own.")


class NewThresholds(Proposal):
    thresholds: Thresholds | None = Field(description="Null returns to the bundle's own.")
    bundle_version: Label = Field(description="The bundle that they are meant for; it must be in use.")
    accepted_misses: int = Field(
        0, ge=0, description="Confirms the change: at least the `newly_missed` of its preview."
    )
    after_change: int | None = Field(
        None, description="The model's `change` when you read it. Refused if there has been another since."
    )
    note: Prose = Field("", description="Why, for the history.")


class Switch(InputModel):
    bundle_id: UUID | None = Field(description="An installed bundle, or null for the shipped one.")


class ChoiceView(View):
    number: int
    created_at: datetime
    chosen_by: AccountName
    bundle_id: UUID | None
    bundle_version: str
    thresholds: Thresholds | None = Field(description="Null for the bundle's own.")
    accepted_misses: int
    note: str


class BundleView(View):
    id: UUID | None = Field(description="Null for the shipped bundle.")
    version: str | None = Field(description="Null if the shipped bundle is damaged.")
    in_use: bool
    installed_at: datetime | None
    installed_by: AccountName | None
    clinic_thresholds: Thresholds | None = Field(description="Those last set for it. A switch restores them.")


class Tally(View):
    """Counts of images, on the image's scores alone. Findings and concern can only refer more."""

    referred: int
    suspicious: int
    likely_benign: int
    missed_cancers: int = Field(description="Cancers and precancers called likely benign.")
    missed_melanomas: int


class CurvePoint(View):
    benign_cancer_risk: float
    tally: Tally


class Effect(View):
    images: int
    cancers: int
    melanomas: int
    bundle: Tally = Field(description="Under the bundle's own thresholds.")
    in_force: Tally
    proposed: Tally
    newly_missed: int = Field(description="Cancers that the proposal clears and the bundle's own do not.")


class Preview(View):
    bundle_version: str
    thresholds: Thresholds
    calibration: Effect = Field(description="On the images on which the bundle's thresholds were chosen.")
    clinic: Effect = Field(
        description="On the clinic's cases that this bundle scored and histology confirmed."
    )
    newly_missed: int = Field(description="Over both. Above 0, the change needs `accepted_misses`.")
    curve: list[CurvePoint] = Field(
        description="On the calibration images, as `benign_cancer_risk` alone varies from the proposal."
    )


class NewTrainingBasis(InputModel):
    basis: Prose = Field("", description="Such as an ethics approval and its number. Empty withdraws it.")


class TrainingBasisView(View):
    created_at: datetime
    author: AccountName
    basis: str
