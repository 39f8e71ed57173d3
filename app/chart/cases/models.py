from datetime import date, datetime
from enum import StrEnum
from itertools import combinations
from uuid import UUID

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account
from app.chart.care.models import Impression, Need, Plan
from app.chart.histology.models import Histology
from app.chart.patients.models import Lesion
from app.chart.review.models import Decision, Referral, Verdict
from app.chart.review.urgency import Urgency
from app.platform.storage.tables import AppendOnly, Document, Ranked, Record, Table
from ml.schemas.assessment import Assessment, Outcome
from ml.schemas.presentation import Presentation
from ml.schemas.thresholds import Thresholds


class CaseStatus(StrEnum):
    NEEDS_RETAKE = "needs_retake"
    AWAITING_REVIEW = "awaiting_review"
    NEEDS_PLAN = "needs_plan"
    REVIEWED = "reviewed"
    PLANNED = "planned"
    ASSESSED = "assessed"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Signoff(StrEnum):
    PRELIMINARY = "preliminary"
    FINAL = "final"
    AMENDED = "amended"


class ImageKind(StrEnum):
    DERMOSCOPIC = "dermoscopic"
    CONTEXT = "context"  # stored, never assessed
    WITHDRAWN = "withdrawn"  # added by mistake: kept, and never shown


# Not `!= WITHDRAWN`: for that, Postgres's prepared plan expects no rows, and reads every image.
SHOWN_KINDS = (ImageKind.DERMOSCOPIC, ImageKind.CONTEXT)


class CaseImage(AppendOnly):
    """Its bytes are in the image store under its id. The file's name is not kept: it may name the patient."""

    __tablename__ = "images"

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    kind: Mapped[ImageKind]
    sha256: Mapped[str] = mapped_column(index=True)
    media_type: Mapped[str]
    size_bytes: Mapped[int]
    width: Mapped[int]
    height: Mapped[int]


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

    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"))
    number: Mapped[int]
    image_id: Mapped[UUID] = mapped_column(ForeignKey("images.id", ondelete="CASCADE"), index=True)
    presentation: Mapped[Presentation] = mapped_column(Document(Presentation))
    thresholds: Mapped[Thresholds] = mapped_column(Document(Thresholds))
    result: Mapped[Assessment] = mapped_column(Document(Assessment))
    # Copied from the result, for statistics in SQL.
    outcome: Mapped[Outcome]
    model_version: Mapped[str] = mapped_column(index=True)
    cancer_risk: Mapped[float | None]
    melanoma_risk: Mapped[float | None]
    entropy: Mapped[float | None]
    unfamiliarity: Mapped[float | None]

    image: Mapped[CaseImage] = relationship()


def _index_where_set(column: str, *columns: str) -> Index:
    is_set = text(f"{column} IS NOT NULL")
    return Index(None, *columns, sqlite_where=is_set, postgresql_where=is_set)


class Case(Record):
    __tablename__ = "cases"
    __table_args__ = (
        Index(None, "created_at", "id"),
        Index(None, "updated_at", "id"),
        Index(None, "created_by_id", "updated_at", "id"),
        Index(None, "signoff", "created_at", "id"),
        # The list's filters, alone and in pairs: two common values may seldom go together.
        *(
            Index(None, *filters, "created_at", "id")
            for count in (1, 2)
            for filters in combinations(("created_by_id", "status", "outcome", "urgency"), count)
        ),
        UniqueConstraint("idempotency_key", "created_by_id"),
        _index_where_set("same_image_case_id", "same_image_case_id"),
        # The home page's lists: the whole clinic's, and one clinician's.
        *(
            _index_where_set(order[0], *whose, *order, "id")
            for order in (("need", "urgency", "created_at"), ("recall_on",), ("biopsy_planned_at",))
            for whose in ((), ("created_by_id",))
        ),
    )

    lesion_id: Mapped[UUID] = mapped_column(ForeignKey("lesions.id", ondelete="CASCADE"), index=True)
    created_by_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    external_id: Mapped[str | None] = mapped_column(index=True)
    idempotency_key: Mapped[str | None]
    request_sha256: Mapped[str | None]  # tells a retry from another request under the same key
    follows_concern: Mapped[bool] = mapped_column(server_default=false(), default=False)  # in another case
    seen_verdict_id: Mapped[UUID | None]
    recall_met_by_id: Mapped[UUID | None]  # a later case of the lesion
    same_image_case_id: Mapped[UUID | None] = mapped_column(ForeignKey("cases.id", ondelete="SET NULL"))
    # Derived by `record_change`, so that lists filter on an index.
    updated_at: Mapped[datetime]
    status: Mapped[CaseStatus]
    outcome: Mapped[Outcome]
    urgency: Mapped[Urgency] = mapped_column(Ranked(Urgency))
    signoff: Mapped[Signoff]
    need: Mapped[Need | None]
    recall_on: Mapped[date | None]
    biopsy_planned_at: Mapped[datetime | None]

    lesion: Mapped[Lesion] = relationship(lazy="joined", innerjoin=True)
    created_by: Mapped[Account] = relationship(lazy="joined", innerjoin=True)
    images: Mapped[list[CaseImage]] = relationship(
        primaryjoin=lambda: (CaseImage.case_id == Case.id) & CaseImage.kind.in_(SHOWN_KINDS),
        order_by=CaseImage.created_at,
        lazy="selectin",
        passive_deletes="all",
    )
    assessments: Mapped[list[CaseAssessment]] = relationship(
        order_by=CaseAssessment.number, lazy="selectin", passive_deletes="all"
    )
    referrals: Mapped[list[Referral]] = relationship(
        order_by=Referral.created_at, lazy="selectin", passive_deletes="all"
    )
    plans: Mapped[list[Plan]] = relationship(order_by=Plan.number, lazy="selectin", passive_deletes="all")
    impressions: Mapped[list[Impression]] = relationship(
        order_by=Impression.created_at, lazy="selectin", passive_deletes="all"
    )
    histology_results: Mapped[list[Histology]] = relationship(
        order_by=Histology.number, lazy="selectin", passive_deletes="all"
    )

    @property
    def latest(self) -> CaseAssessment:
        return self.assessments[-1]

    @property
    def referral(self) -> Referral | None:
        return self.referrals[-1] if self.referrals else None

    @property
    def verdict(self) -> Verdict | None:
        """The standing answer to the latest referral."""
        return self.referral.verdict if self.referral else None

    @property
    def standing_verdicts(self) -> list[Verdict]:
        """One for each answered referral, oldest first."""
        return [referral.verdict for referral in self.referrals if referral.verdict]

    @property
    def newest_verdict(self) -> Verdict | None:
        """Even while a later referral waits."""
        return next(reversed(self.standing_verdicts), None)

    @property
    def plan(self) -> Plan | None:
        return self.plans[-1] if self.plans else None

    def planned_since(self, moment: datetime) -> bool:
        return self.plan is not None and self.plan.created_at > moment

    @property
    def histology(self) -> Histology | None:
        """The last result, unless it was withdrawn."""
        last = self.histology_results[-1] if self.histology_results else None
        return last if last and last.diagnosis else None

    @property
    def expert_wants_photo(self) -> bool:
        return self.verdict is not None and self.verdict.decision is Decision.NEW_PHOTO

    @property
    def open_referral(self) -> Referral | None:
        return next((referral for referral in self.referrals if referral.answered_at is None), None)
