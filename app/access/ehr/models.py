from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import JSON, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import Account, User
from app.access.ehr.schemas import EhrSettings
from app.platform.storage.tables import Document, Record


class Ehr(Account):
    """An account, so that the audit trail can name it. It has no credential that opens the API."""

    __tablename__ = "ehrs"
    __mapper_args__ = {"polymorphic_identity": "ehr"}  # noqa: RUF012

    id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    settings: Mapped[EhrSettings] = mapped_column(Document(EhrSettings))
    # Not hashes: Lesionwise proves itself with these.
    client_secret: Mapped[str | None]
    private_keys: Mapped[dict[str, dict[str, Any]]] = mapped_column(JSON)  # by algorithm

    links: Mapped[list["EhrLink"]] = relationship(order_by="EhrLink.created_at", cascade="all, delete-orphan")


class EhrLink(Record):
    __tablename__ = "ehr_links"
    __table_args__ = (UniqueConstraint("ehr_id", "ehr_user"),)

    ehr_id: Mapped[UUID] = mapped_column(ForeignKey("ehrs.id"))
    ehr_user: Mapped[str]
    user_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))

    user: Mapped[User] = relationship(lazy="joined", foreign_keys=user_id)


class EhrCall(Record):
    """A CDS Hooks call, kept until its token has expired so that none is answered twice."""

    __tablename__ = "ehr_calls"
    __table_args__ = (UniqueConstraint("ehr_id", "jti_hash"),)

    ehr_id: Mapped[UUID] = mapped_column(ForeignKey("ehrs.id"))
    jti_hash: Mapped[str]
    expires_at: Mapped[datetime] = mapped_column(index=True)


class Launch(Record):
    """A visit as it was opened from the EHR's chart."""

    __tablename__ = "ehr_launches"
    __table_args__ = (Index(None, "user_id", "left_at"),)

    ehr_id: Mapped[UUID] = mapped_column(ForeignKey("ehrs.id"))
    user_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    visit_id: Mapped[UUID] = mapped_column(ForeignKey("visits.id", ondelete="CASCADE"), index=True)
    ehr_patient_id: Mapped[str]
    encounter_id: Mapped[str | None]
    left_at: Mapped[datetime | None]  # when the EHR moved on
