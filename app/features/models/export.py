"""The cases that histology confirmed, as a zip that `lesionwise train` reads once it is unpacked."""

import hashlib
import io
from collections.abc import Iterator
from tempfile import TemporaryFile
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session, aliased

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.models import Case, CaseAssessment, Lesion, Patient
from app.chart.terms import BENIGN, MALIGNANT
from app.features.models.consent import may_be_exported
from app.features.models.evidence import DIAGNOSED, of_usable_photo
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Unavailable
from app.platform.spreadsheet import SpreadsheetWriter
from ml.photos.decode import decode_reduced
from ml.schemas.presentation import LesionExam, PatientProfile
from ml.vocabulary import FINDINGS, Pathology

TABLE_NAME = "labels.csv"
_COLUMNS = (
    *("image_id", "patient_id", "lesion_id", "diagnosis"),
    *PatientProfile.model_fields,
    *LesionExam.model_fields,
    *(finding.name for finding in FINDINGS),
)
_SHORT_SIDE = 896  # four times what the model sees
_OLDEST = 90  # a greater age is rare enough to single a person out
_CASES_AT_A_TIME = 50
_CHUNK = 1 << 16

Confirmed = tuple[CaseAssessment, Lesion, Pathology | None]


def count_confirmed(clinic: Clinic) -> dict[Pathology, int]:
    with clinic.db.read() as session:
        cases = _confirmed(session).subquery()
        counts = dict(
            session.execute(select(cases.c.diagnosis, func.count()).group_by(cases.c.diagnosis)).all()
        )
    return {diagnosis: counts.get(diagnosis, 0) for diagnosis in (*MALIGNANT, *BENIGN)}


def export_confirmed(clinic: Clinic, actor: Actor) -> Iterator[bytes]:
    """Refuses at once if there is nothing to export. Holds one image at a time, and no transaction."""
    with clinic.db.write() as session:
        if not session.scalar(select(_confirmed(session).exists())):
            raise Conflict(
                "No case has a histology result, a usable photo and consent to training yet.",
                code="nothing_to_export",
            )
        audit(session, actor, "dataset.exported", subject_id=None)
    return _zipped(clinic, actor)


def _confirmed(session: Session) -> Select[CaseAssessment, Lesion, Pathology | None]:
    """Each case's latest assessment of a usable photo."""
    later = aliased(CaseAssessment)
    superseded = exists().where(
        later.case_id == CaseAssessment.case_id,
        later.number > CaseAssessment.number,
        of_usable_photo(later),
    )
    return (
        select(CaseAssessment, Lesion, Case.diagnosis)
        .select_from(Case)
        .join(Lesion, Lesion.id == Case.lesion_id)
        .outerjoin(Patient, Patient.id == Lesion.patient_id)
        .join(CaseAssessment, CaseAssessment.case_id == Case.id)
        .where(DIAGNOSED, of_usable_photo(CaseAssessment), ~superseded, may_be_exported(session))
    )


def _audited_cases(clinic: Clinic, actor: Actor) -> Iterator[Confirmed]:
    """In the order of their random ids, which tells nothing of when a patient came."""
    after = UUID(int=0)
    while True:
        with clinic.db.write() as session:
            following = _confirmed(session).where(Case.id > after).order_by(Case.id)
            cases = session.execute(following.limit(_CASES_AT_A_TIME)).all()
            for assessment, _, _ in cases:
                after = assessment.case_id
                audit(session, actor, "case.exported", subject_id=after)
        if not cases:
            return
        yield from cases


class _Outbox(io.BytesIO):
    """Holds what the zip has written until it is sent."""

    def tell(self) -> int:
        raise OSError("A stream has no position.")  # so the zip never goes back to patch a header

    def take(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def _zipped(clinic: Clinic, actor: Actor) -> Iterator[bytes]:
    outbox = _Outbox()
    with ZipFile(outbox, "w") as archive, TemporaryFile("w+", encoding="utf-8", newline="") as table:
        rows = SpreadsheetWriter(table, _COLUMNS)
        for assessment, lesion, diagnosis in _audited_cases(clinic, actor):
            if original := _original(clinic, assessment):
                row = _row(assessment, lesion, diagnosis)
                archive.writestr(_entry(f"images/{row['image_id']}.png"), _bare_png(original))
                rows.write(row)
                yield outbox.take()
        table.seek(0)
        entry = _entry(TABLE_NAME)
        entry.compress_type = ZIP_DEFLATED
        with archive.open(entry, "w") as member:
            while text := table.read(_CHUNK):
                member.write(text.encode())
                yield outbox.take()
    yield outbox.take()


def _entry(name: str) -> ZipInfo:
    entry = ZipInfo(name)  # undated
    entry.external_attr = 0o600 << 16
    return entry


def _original(clinic: Clinic, assessment: CaseAssessment) -> bytes | None:
    """None if the case has been erased since the export began."""
    try:
        return clinic.images.get(assessment.image_id)
    except Unavailable:
        with clinic.db.read() as session:
            if session.get(CaseAssessment, assessment.id):
                raise
        return None


def _bare_png(original: bytes) -> bytes:
    """Lossless, since a second round of JPEG would be a difference between the clinic's and other images."""
    image = decode_reduced(original, lambda width, height: min(width, height) // _SHORT_SIDE).image
    image.info.clear()
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return png.getvalue()


def _row(assessment: CaseAssessment, lesion: Lesion, diagnosis: Pathology | None) -> dict[str, object]:
    entered = assessment.presentation
    return {
        "image_id": _pseudonym("image", assessment.case_id),
        "patient_id": lesion.patient_id and _pseudonym("patient", lesion.patient_id),
        "lesion_id": _pseudonym("lesion", lesion.id),
        "diagnosis": diagnosis,
        **entered.patient.model_dump(mode="json"),
        "age": entered.patient.age and min(entered.patient.age, _OLDEST),
        **entered.lesion.model_dump(mode="json"),
        **{name: int(present) for name, present in entered.assessed_findings.items()},
    }


def _pseudonym(kind: str, random_id: UUID) -> str:
    """The same in every export, so a patient stays in one split. It cannot be turned back into the id."""
    return f"{kind}_{hashlib.sha256(kind.encode() + random_id.bytes).hexdigest()[:20]}"
