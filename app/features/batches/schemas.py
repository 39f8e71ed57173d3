from datetime import datetime
from uuid import UUID

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from app.access.accounts.actor import AccountName
from app.chart.column_choices import ColumnsView
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import NewCase
from app.features.batches.models import BatchStatus, FileStatus
from app.platform.schemas import View
from app.platform.storage.paging import Paging
from ml.schemas.assessment import Outcome


class BatchView(View):
    id: UUID
    created_at: datetime
    created_by: AccountName
    status: BatchStatus
    ended_at: datetime | None
    total: int = Field(description="Files: those waiting, assessed, failed, skipped and cancelled.")
    waiting: int
    assessed: int
    failed: int
    skipped: int = Field(description="Already filed under the same patient. Each names that case.")
    cancelled: int
    has_table: bool
    has_patient_column: bool | None = Field(description="If false, every case is a quick one.")
    images_without_row: int = Field(description="Assessed on the image alone. 0 if there is no table.")
    rows_without_image: int = Field(description="List them as files with `status=no_image`.")


class BatchDetail(BatchView):
    outcomes: dict[Outcome, int] = Field(description="Cases so far, by their latest assessment.")


class BatchFileView(View):
    number: int
    name: str
    status: FileStatus
    table_row: int | None = Field(description="As a spreadsheet numbers it. Null if the table has none.")
    error: str | None
    case: CaseView | None = Field(description="As it is now.")


class PlannedFile(View):
    name: str
    table_row: int | None
    site_in_file: str
    new: NewCase | None = Field(description="The case as the row gives it.")
    error: str | None = Field(description="Why it would make no case.")
    skipped: bool = False
    case_id: UUID | None = Field(None, description="The patient's case that already holds the image.")
    thumbnail: SkipJsonSchema[str | None] = Field(None, exclude=True)


class BatchPreview(View):
    columns: ColumnsView | None = Field(description="Null if there is no table.")
    warnings: list[str]
    images: int
    images_without_row: int
    rows_without_image: int
    files: list[PlannedFile] = Field(
        description="Those with an error first. With no images, the table's rows."
    )


class FileFilter(Paging):
    status: FileStatus | None = Field(None, description="By default, all but `no_image`.")
    outcome: Outcome | None = None
