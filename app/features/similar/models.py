"""Caches, which a job fills from the chart."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.jobs.job import Leased
from app.platform.storage.tables import Table


class SimilarityIndex(Leased):
    """The vectors of one model version. Another version's cannot be compared with them."""

    __tablename__ = "similarity_indexes"

    model_version: Mapped[str] = mapped_column(unique=True)
    used_at: Mapped[datetime]  # about when a server last had this model in use
    behind: Mapped[bool]
    cursor: Mapped[str | None]  # how far it has read the cases, in order of change
    last_number: Mapped[int]  # never reused, so that a server's memory of a number cannot go stale


class LesionVector(Table):
    """How the model sees the photo of a case with histology."""

    __tablename__ = "lesion_vectors"
    __table_args__ = (UniqueConstraint("case_id", "index_id"),)

    index_id: Mapped[UUID] = mapped_column(
        ForeignKey("similarity_indexes.id", ondelete="CASCADE"), primary_key=True
    )
    number: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[UUID] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"))
    image_id: Mapped[UUID] = mapped_column(ForeignKey("images.id", ondelete="CASCADE"), index=True)
    vector: Mapped[bytes]
