from datetime import datetime
from uuid import UUID

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.storage.tables import Record


class AccessToken(Record):
    """The row outlives both the token and the assertion that bought it, so that no `jti` is spent twice."""

    __tablename__ = "access_tokens"
    __table_args__ = (UniqueConstraint("client_id", "jti_hash"),)

    client_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    jti_hash: Mapped[str]
    token_hash: Mapped[str] = mapped_column(unique=True)
    scope: Mapped[str]
    expires_at: Mapped[datetime] = mapped_column(index=True)
