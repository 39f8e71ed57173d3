from datetime import date

from pydantic import Field

from app.chart.terms import Urgency
from app.features.dashboard.statistics import Share
from app.platform.schemas import View
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import InputModel
from ml.vocabulary import Pathology


class DashboardQuery(InputModel):
    days: int = Field(
        30, ge=1, le=731, description="Up to today. More than 35 are rounded up to whole weeks."
    )


class Activity(View):
    """Of the cases created, each as first assessed. Withdrawn photos are left out."""

    first_day: date
    cases: int
    outcomes: dict[Outcome, int]
    referred: Share = Field(description="By the model or a clinician, at any time; second reads apart.")
    retakes: Share
    unfamiliar: Share = Field(description="Of the images that were scored.")
    suspicious: Share = Field(description="Of the images that were scored.")


class Turnaround(View):
    """From referral to first verdict, of the referrals answered in the period."""

    urgency: Urgency | None = Field(description="Null for all together.")
    median_minutes: int | None
    ninetieth_percentile_minutes: int | None
    on_time: Share


class Wait(View):
    under_hours: int | None = Field(description="Null for the longest waits.")
    answers: int


class Verified(View):
    diagnosis: Pathology
    cases: int = Field(description="One for each lesion.")
    shown_likely_benign: int


class Accuracy(View):
    """Of the period's scored lesions that have histology. Only biopsied lesions are verified."""

    sensitivity: Share = Field(description="Cancers never shown as likely benign.")
    melanoma_sensitivity: Share
    specificity: Share = Field(description="Benign lesions shown as likely benign.")
    by_diagnosis: list[Verified]


class RiskBand(View):
    below: float
    now: int
    period_before: int
    calibration: int


class Drift(View):
    """Cancer risks from the model now in use. An index is null under 100 cases on either side."""

    model_version: str
    bands: list[RiskBand]
    against_calibration: float | None = Field(description="Population stability index.")
    against_period_before: float | None


class SecondReads(View):
    percent: float = Field(description="The share now being picked.")
    escalated: Share = Field(
        description="Of those answered in the period: biopsy, excise, treat or see in person."
    )


class Dashboard(View):
    last_day: date
    step_days: int
    total: Activity
    steps: list[Activity]
    turnaround: list[Turnaround]
    waits: list[Wait]
    accuracy: Accuracy
    drift: Drift
    second_reads: SecondReads
    missed_cancers: int = Field(
        description="Of all time: lesions with cancer that were shown as likely benign."
    )
    feared_discharges: int = Field(description="Of all time: feared lesions discharged on one person's word.")
