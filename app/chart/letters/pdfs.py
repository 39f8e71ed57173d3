"""The three documents. Run these through the gate."""

from collections.abc import Sequence
from uuid import UUID
from zoneinfo import ZoneInfo

from app.access.accounts.actor import Actor
from app.chart.care.report import TITLE, Report, patient_lines, read_report
from app.chart.formatting import day, lesion_name, local_time, patient_name
from app.chart.letterhead import current_letterhead
from app.chart.letters import plain_words
from app.chart.letters.document import HEADING, LABEL, LARGE, SMALL, TONES, Document
from app.chart.letters.map_drawing import draw_map
from app.chart.schemas.cases import CaseView
from app.chart.schemas.visits import VisitView
from app.chart.shown_images import shown_jpeg
from app.chart.terms import CaseStatus
from app.chart.visits.reading import read_visit
from app.platform.clinic import Clinic

# A photo's box in points, and its pixels.
_LARGE_PHOTO, _SMALL_PHOTO = (240, 190, 1000), (150, 115, 480)


def case_report(clinic: Clinic, actor: Actor, *, case_id: UUID, zone: ZoneInfo) -> bytes:
    report = read_report(clinic, actor, case_id=case_id, zone=zone)
    document = Document(TITLE, about=patient_name(report.case.patient), letterhead=current_letterhead(clinic))
    _conclusion(document, report.case)
    document.rule()
    with document.beside(*_photo(clinic, report.case, _LARGE_PHOTO)):
        document.facts(report.subject)
    document.rule()
    document.facts(report.body)
    document.paragraph(report.source, SMALL)
    return bytes(document.output())


def visit_letter(clinic: Clinic, actor: Actor, *, visit_id: UUID, zone: ZoneInfo) -> bytes:
    """For the patient's doctor and their record."""
    visit = read_visit(clinic, actor, visit_id=visit_id, action="visit.letter_made")
    document, cases = _begin(clinic, visit, "Skin check", zone)
    document.facts([*patient_lines(visit.patient), *([("Note", visit.note)] if visit.note else [])])
    document.rule()
    for case in cases:
        document.paragraph(
            f"{lesion_name(case.lesion)}. {case.standing.title}.",
            LARGE._replace(size=9.5, colour=TONES[case.standing.tone]),
        )
    document.ln(8)
    draw_map(document, cases)
    for case in cases:
        document.rule()
        with document.beside(*_photo(clinic, case, _SMALL_PHOTO)):
            document.paragraph(lesion_name(case.lesion), HEADING)
            _conclusion(document, case)
            document.ln(4)
            document.facts(Report(case, zone).brief)
    return _end(document, visit, zone)


def patient_letter(clinic: Clinic, actor: Actor, *, visit_id: UUID, zone: ZoneInfo) -> bytes:
    """In plain words, without the clinicians' notes or the model's figures."""
    visit = read_visit(clinic, actor, visit_id=visit_id, action="visit.patient_letter_made")
    document, cases = _begin(clinic, visit, "Your skin check", zone)
    document.paragraph(patient_name(visit.patient), LARGE)
    document.paragraph(
        "These are the spots that we photographed. Those that need most attention come first.", LARGE
    )
    document.ln(8)
    draw_map(document, cases)
    for case in cases:
        document.rule()
        with document.beside(*_photo(clinic, case, _SMALL_PHOTO)):
            document.paragraph(
                lesion_name(case.lesion, "Spot"), HEADING._replace(colour=TONES[case.standing.tone])
            )
            document.paragraph(plain_words.meaning_of(case), LARGE)
            document.paragraph(
                " ".join(plain_words.next_steps(case, planned=case.id in visit.planned_ids)), LARGE
            )
    document.rule()
    document.make_room(170)
    document.paragraph("What to watch for", HEADING)
    signs = (f"\N{BULLET} {sign}" for sign in plain_words.WATCH_FOR)
    high_risk = [plain_words.HIGH_RISK] * visit.patient.is_high_risk
    document.paragraph("\n".join([plain_words.ASK_US, *signs, plain_words.SUN, *high_risk]), LARGE)
    return _end(document, visit, zone)


def _begin(
    clinic: Clinic, visit: VisitView, title: str, zone: ZoneInfo
) -> tuple[Document, Sequence[CaseView]]:
    draft = "" if visit.signature else "Draft, not signed. "
    document = Document(
        f"{title}, {day(visit.created_at.astimezone(zone))}",
        about=draft + patient_name(visit.patient),
        letterhead=current_letterhead(clinic),
    )
    if draft:
        changed = "It has changed since it was signed." if visit.signatures else ""
        unplaced = "Some of its photos are not yet placed, and are not in this letter." if visit.tray else ""
        document.paragraph(
            " ".join([draft.strip(), changed, unplaced]), HEADING._replace(colour=TONES["warning"])
        )
        document.ln(6)
    return document, [
        case for case in visit.cases if case.status is not CaseStatus.WITHDRAWN or case.specimens
    ]


def _end(document: Document, visit: VisitView, zone: ZoneInfo) -> bytes:
    document.rule()
    if signature := visit.signature:
        amends = " It replaces the earlier letter of this visit." * (signature.number > 1)
        document.paragraph(
            f"Signed by {signature.author.name} on {local_time(signature.created_at, zone)}.{amends}"
        )
    document.paragraph(f"Visit {visit.id}. End of letter.", LABEL)
    return bytes(document.output())


def _conclusion(document: Document, case: CaseView) -> None:
    standing = case.standing
    document.paragraph(standing.title, HEADING._replace(colour=TONES[standing.tone]))
    document.paragraph(f"{standing.summary}\nWhat to do: {standing.advice}")


def _photo(clinic: Clinic, case: CaseView, size: tuple[int, int, int]) -> tuple[bytes | None, int, int]:
    width, height, pixels = size
    return shown_jpeg(clinic.images, case.image_id, pixels) if case.has_photo else None, width, height
