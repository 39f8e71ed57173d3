"""Files that both the pages and the REST API send."""

from collections.abc import Iterator
from uuid import UUID
from zoneinfo import ZoneInfo

from fastapi import Response
from fastapi.responses import StreamingResponse

from app.access.accounts.actor import Actor
from app.chart.care.report import read_report
from app.platform.clinic import Clinic


def saved_as(filename: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{filename}"'}


class CsvResponse(Response):
    media_type = "text/csv"


class PdfResponse(Response):
    media_type = "application/pdf"


class ZipDownload(StreamingResponse):
    media_type = "application/zip"

    def __init__(self, content: Iterator[bytes], status_code: int = 200) -> None:
        super().__init__(content, status_code, saved_as("lesionwise-training-data.zip"))


async def pdf_report(clinic: Clinic, actor: Actor, *, case_id: UUID, zone: ZoneInfo) -> PdfResponse:
    def draw() -> bytes:
        from app.chart.care.pdf import report_pdf  # ReportLab is slow to import

        return report_pdf(read_report(clinic, actor, case_id=case_id, zone=zone), clinic.images)

    return PdfResponse(await clinic.gate.run(draw), headers=saved_as(f"lesion-report-{case_id.hex[:8]}.pdf"))
