from uuid import UUID

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.storage.tables import AppendOnly


class Letterhead(AppendOnly):
    """The latest is in force. One with no name turns it off."""

    __tablename__ = "letterheads"

    author_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    name: Mapped[str]
    contact: Mapped[str]
    logo: Mapped[bytes | None]  # a small PNG
