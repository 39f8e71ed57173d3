from datetime import datetime
from uuid import UUID

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.actor import Role
from app.storage.tables import Record


class Account(Record):
    """Anyone who can act. Never deleted, since the record names them."""

    __tablename__ = "accounts"
    __mapper_args__ = {"polymorphic_on": "kind", "polymorphic_abstract": True}  # noqa: RUF012

    kind: Mapped[str]
    name: Mapped[str]
    role: Mapped[Role]
    read_only: Mapped[bool] = mapped_column(default=False)
    own_cases_only: Mapped[bool] = mapped_column(default=False)
    disabled_at: Mapped[datetime | None]


class User(Account):
    __mapper_args__ = {"polymorphic_identity": "user"}  # noqa: RUF012

    email: Mapped[str] = mapped_column(unique=True, nullable=True)
    password_hash: Mapped[str | None]


class ApiKey(Account):
    __mapper_args__ = {"polymorphic_identity": "key"}  # noqa: RUF012

    token_hash: Mapped[str] = mapped_column(unique=True, nullable=True)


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
