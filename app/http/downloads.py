"""Files that both the pages and the REST API send."""

from collections.abc import Iterator
from uuid import UUID
from zoneinfo import ZoneInfo

from fastapi import Response
from fastapi.responses import StreamingResponse

from app.access.accounts.actor import Actor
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
        from app.chart.letters.pdfs import case_report

        return case_report(clinic, actor, case_id=case_id, zone=zone)

    return PdfResponse(await clinic.gate.run(draw), headers=saved_as(f"lesion-report-{case_id.hex[:8]}.pdf"))


async def pdf_letter(
    clinic: Clinic, actor: Actor, *, visit_id: UUID, zone: ZoneInfo, for_patient: bool
) -> PdfResponse:
    def draw() -> bytes:
        from app.chart.letters.pdfs import patient_letter, visit_letter

        return (patient_letter if for_patient else visit_letter)(clinic, actor, visit_id=visit_id, zone=zone)

    name = "patient-letter" if for_patient else "letter"
    return PdfResponse(await clinic.gate.run(draw), headers=saved_as(f"{name}-{visit_id.hex[:8]}.pdf"))
