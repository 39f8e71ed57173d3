from uuid import UUID

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.models import User
from app.features.notifications.schemas import MailServer, Preferences, Purpose
from app.platform.jobs.job import Leased
from app.platform.outbox.alerts import AlertKind
from app.platform.outbox.models import Outgoing
from app.platform.storage.tables import Document, Record, Table, index_where_set


class Mailroom(Leased):
    """There is one row, so one server at a time passes alerts on and sends email."""

    __tablename__ = "mailroom"

    server: Mapped[MailServer | None] = mapped_column(Document(MailServer))


class Email(Outgoing):
    """Its text is written when it is sent, so that no password link is ever stored."""

    __tablename__ = "emails"
    __table_args__ = (
        Index(None, "created_at", "id"),
        Index(None, "user_id", "created_at"),
        index_where_set("next_attempt_at", "next_attempt_at"),
    )

    user_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    purpose: Mapped[Purpose]

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class Notice(Record):
    """An alert, for one user."""

    __tablename__ = "notices"
    __table_args__ = (Index(None, "user_id", "created_at", "id"), Index(None, "user_id", "read"))

    user_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    kind: Mapped[AlertKind]
    case_id: Mapped[UUID | None] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    counts: Mapped[str]  # of a daily list, in words
    read: Mapped[bool]
    email_id: Mapped[UUID | None] = mapped_column(index=True)


class NoticePreferences(Table):
    __tablename__ = "notice_preferences"

    user_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    preferences: Mapped[Preferences] = mapped_column(Document(Preferences))
