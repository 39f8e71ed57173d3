from datetime import datetime
from enum import StrEnum
from uuid import UUID

from pydantic import BaseModel, ConfigDict
from sqlalchemy import ForeignKey, Index, Select, UniqueConstraint, false, select, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.chart.models import NamesPatient
from app.platform.storage.tables import Document, Ranked, Record
from ml.tables.laboratory import Specimen
from ml.tables.pathology.reading import Reading


class RowStatus(StrEnum):
    WAITING = "waiting"
    RECORDED = "recorded"
    DISMISSED = "dismissed"


class Gravity(StrEnum):
    CANCER = "cancer"
    MAY_BE_CANCER = "may_be_cancer"
    OTHER = "other"  # which does not mean benign


class Said(BaseModel):
    """All that a person needs of a row, long after its file has gone."""

    model_config = ConfigDict(frozen=True)

    line: int
    patient: str
    site: str
    wording: str
    note: str
    specimen: Specimen | None  # None if its cells could not be read
    reading: Reading | None  # None until the wording is understood
    doubt: str | None  # why it is not
    mismatch: str | None  # why it has no case
    held: bool  # a person has said that the case which fits may be the wrong one
    cells: list[tuple[str, str]]


def _index_of_unmatched(*columns: str) -> Index:
    needed_person = text("gravity IS NOT NULL")
    return Index(None, *columns, sqlite_where=needed_person, postgresql_where=needed_person)


class LaboratoryRow(NamesPatient, Record):
    """Every row ever imported, so that none is imported twice. It is erased with its case or patient."""

    __tablename__ = "laboratory_rows"
    __table_args__ = (
        UniqueConstraint("key", "file_sha256", "created_by_id"),
        _index_of_unmatched("status", "gravity", "created_at", "id"),
        _index_of_unmatched("question"),
    )

    created_by_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    key: Mapped[str]  # a digest of what it says
    file_sha256: Mapped[str]
    status: Mapped[RowStatus]
    case_id: Mapped[UUID | None] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    result_id: Mapped[UUID | None]
    # The rest is only for a row that needed a person.
    said: Mapped[Said | None] = mapped_column(Document(Said))
    gravity: Mapped[Gravity | None] = mapped_column(Ranked(Gravity))
    question: Mapped[str | None]  # a digest of its wording, if that was not understood
    remembered_at: Mapped[datetime | None]  # set while its reading answers the question for other rows
    settled_by_id: Mapped[UUID | None] = mapped_column(ForeignKey("accounts.id"))
    settled_at: Mapped[datetime | None]
    reason: Mapped[str | None]  # for dismissing it

    created_by: Mapped[Account] = relationship(foreign_keys=created_by_id, lazy="joined", innerjoin=True)
    settled_by: Mapped[Account | None] = relationship(foreign_keys=settled_by_id, lazy="joined")


class RunningImport(Record):
    """How far an import has got. It is in the database, since another server may be the one asked."""

    __tablename__ = "running_imports"

    created_by_id: Mapped[UUID] = mapped_column(ForeignKey("accounts.id"))
    done: Mapped[int]
    total: Mapped[int]


def visible_rows(actor: Actor) -> Select[LaboratoryRow]:
    rows = select(LaboratoryRow)
    if actor.practice_id:  # histology is the clinic's work
        return rows.where(false())
    return rows.where(LaboratoryRow.created_by_id == actor.id) if actor.own_cases_only else rows


def unmatched_rows(actor: Actor) -> Select[LaboratoryRow]:
    """Those that needed a person, whatever has become of them."""
    return visible_rows(actor).where(LaboratoryRow.gravity.is_not(None))
