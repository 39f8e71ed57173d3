from datetime import datetime
from uuid import UUID

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.storage.tables import Record


class AccessToken(Record):
    """Kept until well after the token and its assertion expire, so that no `jti` can be used twice."""

    __tablename__ = "access_tokens"
    __table_args__ = (UniqueConstraint("client_id", "jti_hash"),)

    client_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    jti_hash: Mapped[str]
    token_hash: Mapped[str] = mapped_column(unique=True)
    scope: Mapped[str]
    expires_at: Mapped[datetime] = mapped_column(index=True)
