from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import JSON, ColumnElement, ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.actor import Role
from app.platform.storage.tables import Record

_REVIEWING = (Role.REVIEWER, Role.ADMIN)


class Practice(Record):
    """Where referrers work. They share what they send."""

    __tablename__ = "practices"

    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)  # without letter case


class FromPractice:
    """For a record that a referrer can make. It stays with the practice when its author moves on."""

    practice_id: Mapped[UUID | None] = mapped_column(ForeignKey("practices.id"))


class Account(Record):
    """A user, key or client. Never deleted, since clinical records and the audit trail refer to it."""

    __tablename__ = "accounts"
    __mapper_args__ = {"polymorphic_on": "kind", "polymorphic_abstract": True}  # noqa: RUF012

    kind: Mapped[str]
    name: Mapped[str]
    role: Mapped[Role]
    read_only: Mapped[bool] = mapped_column(default=False)
    own_cases_only: Mapped[bool] = mapped_column(default=False)
    practice_id: Mapped[UUID | None] = mapped_column(ForeignKey("practices.id"))
    blind: Mapped[bool] = mapped_column(default=False, server_default=false())
    disabled_at: Mapped[datetime | None]

    practice: Mapped[Practice | None] = relationship()

    @hybrid_property
    def can_review(self) -> bool:
        return self.role in _REVIEWING and not self.read_only and self.disabled_at is None

    @can_review.inplace.expression
    @classmethod
    def _can_review_in_sql(cls) -> ColumnElement[bool]:
        return cls.role.in_(_REVIEWING) & ~cls.read_only & cls.disabled_at.is_(None)


class User(Account):
    __mapper_args__ = {"polymorphic_identity": "user"}  # noqa: RUF012

    email: Mapped[str] = mapped_column(unique=True, nullable=True)
    password_hash: Mapped[str | None]
    sso_issuer: Mapped[str | None]
    sso_subject: Mapped[str | None]

    links: Mapped[list["PasswordLink"]] = relationship(viewonly=True)

    @property
    def link_expires_at(self) -> datetime | None:
        return max((link.expires_at for link in self.links), default=None)

    @property
    def has_password(self) -> bool:
        return self.password_hash is not None

    @property
    def uses_sso(self) -> bool:
        return self.sso_subject is not None


Index("ix_accounts_sso_issuer_sso_subject", User.sso_issuer, User.sso_subject, unique=True)


class ApiKey(Account):
    __mapper_args__ = {"polymorphic_identity": "key"}  # noqa: RUF012

    token_hash: Mapped[str] = mapped_column(unique=True, nullable=True)


class SmartClient(Account):
    """A system that proves who it is by a signature. Its id is its OAuth `client_id`."""

    __mapper_args__ = {"polymorphic_identity": "client"}  # noqa: RUF012

    jwks: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    jwks_url: Mapped[str | None]  # in place of `jwks`
    scope: Mapped[str] = mapped_column(nullable=True)


class Login(Record):
    __tablename__ = "logins"

    token_hash: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"), index=True)
    last_seen_at: Mapped[datetime]

    user: Mapped[User] = relationship(lazy="joined")


class PasswordLink(Record):
    """A one-time link. Without a user, it creates the first admin."""

    __tablename__ = "password_links"

    token_hash: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[UUID | None] = mapped_column(ForeignKey("accounts.id"))
    expires_at: Mapped[datetime]

    user: Mapped[User | None] = relationship()


class PasswordGuess(Record):
    """A password that was wrong or is still being checked, once for each counter that it counts against."""

    __tablename__ = "password_guesses"
    __table_args__ = (Index(None, "counter", "created_at"), Index(None, "created_at"))

    counter: Mapped[str]


class KnownBrowser(Record):
    """A browser in which this user has logged in. It grants no access, only its own limit on guesses."""

    __tablename__ = "known_browsers"
    __table_args__ = (UniqueConstraint("user_id", "token_hash"),)

    user_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    token_hash: Mapped[str]
