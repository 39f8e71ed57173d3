from datetime import date, datetime
from itertools import combinations
from typing import Any
from uuid import UUID

from pydantic import RootModel
from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, Relationship, mapped_column, relationship

from app.access.accounts.models import Account, FromPractice, Practice
from app.chart.details import LesionHistory
from app.chart.models.care import Acknowledgement, Histology, Impression, Plan
from app.chart.models.documents import Statement, StoredResult
from app.chart.models.patients import Lesion
from app.chart.models.review import Referral, ReviewRequest
from app.chart.terms import CaseStatus, ImageKind, Need, Signoff, StandingCode, Urgency
from app.platform.storage.tables import AppendOnly, Document, Ranked, Record, Table, index_where_set
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import Presentation
from ml.vocabulary import Pathology

StoredThresholds = RootModel[dict[str, float]]


class CaseImage(AppendOnly):
    """Its bytes are in the image store under its id. The file's name is not kept: it may name the patient."""

    __tablename__ = "images"
    set_later = ("withdrawn_at", "withdrawn_by_id")

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    kind: Mapped[ImageKind]
    sha256: Mapped[str] = mapped_column(index=True)
    media_type: Mapped[str]
    size_bytes: Mapped[int]
    width: Mapped[int]
    height: Mapped[int]
    dicom: Mapped[Presentation | None] = mapped_column(Document(Presentation))  # what its tags say
    taken_on: Mapped[date | None]  # if that was before the day of its upload
    further_view: Mapped[bool] = mapped_column(default=False, server_default=false())  # and not a retake
    withdrawn_at: Mapped[datetime | None]
    withdrawn_by_id: Mapped[UUID | None] = mapped_column(ForeignKey("accounts.id"))


class HeatMap(Table):
    """A cache: each costs many passes of the model."""

    __tablename__ = "heat_maps"

    image_id: Mapped[UUID] = mapped_column(ForeignKey("images.id", ondelete="CASCADE"), primary_key=True)
    model_version: Mapped[str] = mapped_column(primary_key=True)
    png: Mapped[bytes]


class CaseAssessment(AppendOnly):
    """A result with all that produced it."""

    __tablename__ = "assessments"
    __table_args__ = (UniqueConstraint("case_id", "number"),)
    set_later = ("cleared_at",)

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"))
    number: Mapped[int]
    image_id: Mapped[UUID] = mapped_column(ForeignKey("images.id", ondelete="CASCADE"), index=True)
    entered: Mapped[Presentation] = mapped_column(Document(Presentation))
    # What the model was told: the above, with its gaps filled from DICOM tags and the patient's record.
    presentation: Mapped[Presentation] = mapped_column(Document(Presentation))
    thresholds: Mapped[StoredThresholds] = mapped_column(Document(StoredThresholds))
    result: Mapped[StoredResult] = mapped_column(Document(StoredResult))
    cleared_at: Mapped[datetime | None]  # when the case was first shown as likely benign on this result
    # The outcome and the image's scores again, for statistics in SQL.
    outcome: Mapped[Outcome]
    model_version: Mapped[str] = mapped_column(index=True)
    cancer_risk: Mapped[float | None]
    melanoma_risk: Mapped[float | None]
    entropy: Mapped[float | None]
    unfamiliarity: Mapped[float | None]

    image: Mapped[CaseImage] = relationship()


def _facts(order_by: Any) -> Relationship[Any]:
    """Loaded only by `app.chart.loading`, which reads a lesion whole."""
    return relationship(order_by=order_by, lazy="raise", cascade="all, delete-orphan", passive_deletes=True)


class Case(FromPractice, Record):
    __tablename__ = "cases"
    __table_args__ = (
        Index(None, "created_at", "id"),
        Index(None, "updated_at", "id"),
        Index(None, "created_by_id", "updated_at", "id"),
        *(index_where_set("practice_id", "practice_id", time, "id") for time in ("created_at", "updated_at")),
        Index(None, "signoff", "created_at", "id"),
        # The list's filters, alone and in pairs: two common values may seldom go together.
        *(
            Index(None, *filters, "created_at", "id")
            for count in (1, 2)
            for filters in combinations(("created_by_id", "status", "outcome", "urgency", "standing"), count)
        ),
        UniqueConstraint("idempotency_key", "created_by_id"),
        index_where_set("visit_id", "visit_id"),
        # The home page's lists: the whole clinic's, and one clinician's.
        *(
            index_where_set(order[0], *whose, *order, "id")
            for order in (("need", "urgency", "created_at"), ("recall_on",), ("biopsy_planned_at",))
            for whose in ((), ("created_by_id",))
        ),
        *(index_where_set(time, time, "id") for time in ("diagnosed_at", "missed_at", "feared_discharge_at")),
    )

    lesion_id: Mapped[UUID] = mapped_column(ForeignKey("lesions.id", ondelete="CASCADE"), index=True)
    visit_id: Mapped[UUID | None] = mapped_column(ForeignKey("visits.id", ondelete="SET NULL"))
    created_by_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    external_id: Mapped[str | None] = mapped_column(index=True)
    order_number: Mapped[str | None]
    requested_urgency: Mapped[Urgency | None] = mapped_column(Ranked(Urgency))
    birth_date: Mapped[date | None]  # as entered in this case, which may have no patient or be moved
    lesion_history: Mapped[LesionHistory | None] = mapped_column(Document(LesionHistory))
    review_if_suspicious: Mapped[bool] = mapped_column(default=False, server_default=false())  # the rule then
    idempotency_key: Mapped[str | None]
    request_sha256: Mapped[str | None]  # tells a retry from another request under the same key
    updated_at: Mapped[datetime]
    # Derived, so that lists can filter on an index. `app.chart.columns` says what each one is.
    statement: Mapped[Statement | None] = mapped_column(Document(Statement))
    standing: Mapped[StandingCode]
    status: Mapped[CaseStatus]
    outcome: Mapped[Outcome]
    cancer_risk: Mapped[float | None]
    first_assessment: Mapped[int | None]
    urgency: Mapped[Urgency] = mapped_column(Ranked(Urgency))
    signoff: Mapped[Signoff]
    need: Mapped[Need | None]
    recall_on: Mapped[date | None]
    biopsy_planned_at: Mapped[datetime | None]
    feared_discharge_at: Mapped[datetime | None]
    diagnosis: Mapped[Pathology | None]
    diagnosed_at: Mapped[datetime | None]
    cleared_before_histology: Mapped[bool | None]
    missed_at: Mapped[datetime | None]

    lesion: Mapped[Lesion] = relationship(lazy="joined", innerjoin=True)
    created_by: Mapped[Account] = relationship(lazy="joined", innerjoin=True)
    practice: Mapped[Practice | None] = relationship(lazy="selectin")
    images: Mapped[list[CaseImage]] = _facts((CaseImage.created_at, CaseImage.kind.desc()))
    assessments: Mapped[list[CaseAssessment]] = _facts(CaseAssessment.number)
    review_requests: Mapped[list[ReviewRequest]] = _facts(ReviewRequest.created_at)
    referrals: Mapped[list[Referral]] = _facts(Referral.created_at)
    plans: Mapped[list[Plan]] = _facts(Plan.number)
    impressions: Mapped[list[Impression]] = _facts(Impression.created_at)
    histology_results: Mapped[list[Histology]] = _facts(Histology.number)
    acknowledgements: Mapped[list[Acknowledgement]] = _facts(Acknowledgement.created_at)

    @property
    def author_id(self) -> UUID:
        return self.created_by_id

    @property
    def open_referral(self) -> Referral | None:
        return next((referral for referral in self.referrals if referral.answered_at is None), None)


class PendingRebuild(Record):
    """A migration adds one to have every derived column rebuilt before the server answers."""

    __tablename__ = "pending_rebuilds"
