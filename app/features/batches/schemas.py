from datetime import datetime
from uuid import UUID

from pydantic import Field

from app.access.accounts.actor import AccountName
from app.chart.schemas.cases import CaseView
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
    total: int = Field(description="Files: those waiting, assessed, failed and cancelled.")
    waiting: int
    assessed: int
    failed: int
    cancelled: int
    has_table: bool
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


class FileFilter(Paging):
    status: FileStatus | None = Field(None, description="By default, all but `no_image`.")
    outcome: Outcome | None = None
