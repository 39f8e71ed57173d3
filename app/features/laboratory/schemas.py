from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, model_validator

from app.access.accounts.actor import AccountName
from app.chart.column_choices import ColumnsView
from app.features.laboratory.models import Gravity, LaboratoryRow, RowStatus, Said
from app.platform.schemas import Instant, Prose, View
from app.platform.storage.paging import Paging
from ml.schemas.presentation import InputModel
from ml.tables.laboratory import MOST_ROWS
from ml.tables.pathology.reading import mentions_cancer
from ml.vocabulary import Invasion, Margins, Pathology, Side, Site

_MEASURES = ("invasion", "breslow_mm", "margins")


class ImportOptions(InputModel):
    amend: bool = Field(False, description="Amend standing results that differ from the file.")
    dry_run: bool = Field(False, description="Only report what would be recorded.")
    keep_unmatched: bool = Field(
        False,
        description="Record the good rows, and keep those that need a person as unmatched results. "
        "Otherwise one such row refuses the file.",
    )
    hold: list[int] = Field(
        [], max_length=MOST_ROWS, description="Rows to leave to a person, although a case fits them."
    )


class Effect(StrEnum):
    ADDED = "added"
    AMENDED = "amended"
    ALREADY_RECORDED = "already_recorded"
    CORRECTED_SINCE = "corrected_since"

    @property
    def records(self) -> bool:
        return self in (Effect.ADDED, Effect.AMENDED)


class RowView(View):
    """What the file says."""

    row: int = Field(description="As a spreadsheet numbers it.")
    patient_identifier: str | None
    site_in_file: str
    wording: str
    diagnosis: Pathology | None
    invasion: Invasion | None
    breslow_mm: float | None
    margins: Margins | None


class ImportedRow(RowView):
    """With the case that it goes to, whose photo is at `/cases/{case_id}/image`."""

    case_id: UUID
    case_created_at: Instant
    lesion_id: UUID
    lesion_number: int | None
    label: str | None
    site: Site | None
    side: Side | None
    effect: Effect = Field(
        description="`corrected_since`: recorded once, then amended or withdrawn; left so."
    )


class UnmatchedRow(RowView):
    id: UUID | None = Field(description="Null in a dry run, unless an earlier import holds the row.")
    status: RowStatus
    gravity: Gravity = Field(description="`other` does not mean benign.")
    problems: list[str] = Field(description="Why it needs a person.")
    case_id: UUID | None = Field(description="The case that the row names, if there is just one.")

    @staticmethod
    def fields_of(said: Said) -> dict[str, object]:
        return {
            "row": said.line,
            "patient_identifier": said.patient or None,
            "site_in_file": said.site,
            "wording": said.wording,
            "problems": list(filter(None, (said.doubt, said.mismatch))),
            **{name: getattr(said.reading, name, None) for name in ("diagnosis", *_MEASURES)},
        }


class ImportReport(View):
    dry_run: bool
    columns: ColumnsView
    recorded: int = Field(description="Results added or amended; in a dry run, that would be.")
    missed_cancers: list[UUID] = Field(description="The file's cases that are now listed as missed cancers.")
    rows: list[ImportedRow]
    unmatched: list[UnmatchedRow] = Field(description="The rows that need a person, or were dismissed.")


class Progress(View):
    done: int
    total: int


class UnmatchedResult(UnmatchedRow):
    id: UUID
    created_at: datetime
    created_by: AccountName
    note: str
    biopsy_date: date | None
    reported_on: date | None
    cells: list[tuple[str, str]] = Field(description="The whole row: each heading with its cell.")
    can_remember: bool = Field(description="A diagnosis given here can answer for the same wording again.")
    mentions_cancer: bool
    remembered: bool
    settled_by: AccountName | None
    settled_at: datetime | None
    reason: str | None = Field(description="Why it was dismissed.")

    @classmethod
    def of(cls, row: LaboratoryRow, *, remembered: bool) -> Self:
        assert row.said is not None
        said = row.said
        derived = {
            "note": said.note,
            "cells": said.cells,
            "biopsy_date": said.specimen and said.specimen.biopsy_date,
            "reported_on": said.specimen and said.specimen.reported_on,
            "can_remember": row.question is not None,
            "mentions_cancer": mentions_cancer(said.wording),
            "remembered": remembered,
        }
        return cls.model_validate(vars(row) | cls.fields_of(said) | derived)


class UnmatchedFilter(Paging):
    status: RowStatus = RowStatus.WAITING
    remembered: bool = Field(False, description="Instead, those whose answer is remembered for the wording.")


class UnmatchedCounts(View):
    waiting: int
    cancers: int = Field(description="Those of them that are cancer, or may be.")


class UnmatchedSummary(UnmatchedCounts):
    first: list[UnmatchedResult]


class Resolution(InputModel):
    """Give what the row lacks: its case, its diagnosis or both."""

    case_id: UUID | None = None
    diagnosis: Pathology | None = None
    invasion: Invasion | None = None
    breslow_mm: float | None = Field(None, ge=0, le=100)
    margins: Margins | None = None
    remember: bool | None = Field(
        None,
        description="Read the same wording so from now on. By default yes, unless the diagnosis is benign "
        "and the wording mentions a cancer.",
    )
    amend: bool = Field(False, description="It corrects the case's latest result.")
    new_specimen: bool = Field(False, description="It is a further specimen, beside the case's result.")

    @model_validator(mode="after")
    def _amends_or_adds(self) -> Self:
        if self.amend and self.new_specimen:
            raise ValueError("A new specimen amends nothing.")
        return self


class Dismissal(InputModel):
    reason: Annotated[Prose, Field(min_length=1)]
