from uuid import UUID

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account
from app.platform.storage.tables import AppendOnly, Document
from ml.schemas.thresholds import Thresholds


class InstalledBundle(AppendOnly):
    """Its zip is in the image store under its id, where every server can fetch it."""

    __tablename__ = "bundles"

    version: Mapped[str] = mapped_column(unique=True)
    sha256: Mapped[str]
    size_bytes: Mapped[int]
    installed_by_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))

    installed_by: Mapped[Account] = relationship(lazy="joined", innerjoin=True)


class ModelChoice(AppendOnly):
    """The row with the highest number is in force."""

    __tablename__ = "model_choices"

    number: Mapped[int] = mapped_column(unique=True)
    bundle_id: Mapped[UUID | None] = mapped_column(ForeignKey("bundles.id"))  # None: the shipped bundle
    bundle_version: Mapped[str]  # what the thresholds were set for; an upgrade changes the shipped one
    thresholds: Mapped[Thresholds | None] = mapped_column(Document(Thresholds))  # None: the bundle's own
    accepted_misses: Mapped[int]
    note: Mapped[str]
    chosen_by_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))

    chosen_by: Mapped[Account] = relationship(lazy="joined", innerjoin=True)


class TrainingBasis(AppendOnly):
    """The ground for training on the cases of patients who were not asked. The latest is in force."""

    __tablename__ = "training_bases"

    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    basis: Mapped[str]  # empty withdraws it

    author: Mapped[Account] = relationship(lazy="joined", innerjoin=True)
