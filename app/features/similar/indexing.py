"""The background work that gives each case with histology a vector, by the model in use."""

import logging
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, lazyload, load_only

from app.chart.loading import load_cases
from app.chart.models import Case
from app.chart.rules.facts import CaseFacts
from app.features.similar.models import LesionVector, SimilarityIndex
from app.features.similar.vectors import memory_of, vector_of
from app.platform.clinic import Clinic
from app.platform.jobs.job import Job, start_after_commit
from app.platform.storage.objects import ObjectMissing
from app.platform.storage.paging import Paging, encode_cursor, fetch_page
from app.platform.storage.tables import now
from ml.photos.decode import decode
from ml.photos.photo import PhotoError
from ml.serving.assessor import Assessor

log = logging.getLogger("lesionwise.similar")
KEPT_UNUSED = timedelta(days=7)  # so that going back to the previous model costs nothing
_CASES_AT_A_TIME = 200
_YIELD_SECONDS = 2
_BY_CHANGE = (Case.updated_at, Case.id)


def keep_index(clinic: Clinic) -> None:
    """Starts the job if the model is new or a case has changed. An upload therefore never waits for it."""
    version = clinic.model.current().assessor.bundle.version
    with clinic.db.read() as session:
        index = session.scalar(select(SimilarityIndex).filter_by(model_version=version))
        if index:
            memory_of(index.id).tidy(session)
            if index.used_at > now() - KEPT_UNUSED / 100 and not _changed_cases(session, index.cursor):
                return
    with suppress(IntegrityError), clinic.db.write() as session:  # another server has just added it
        if index:
            session.execute(update(SimilarityIndex).filter_by(id=index.id).values(behind=True, used_at=now()))
        else:
            session.add(SimilarityIndex(model_version=version, used_at=now(), behind=True, last_number=0))
        session.execute(delete(SimilarityIndex).where(SimilarityIndex.used_at < now() - KEPT_UNUSED))
        start_after_commit(session)


def index_next(clinic: Clinic, index_id: UUID) -> bool:
    """Reads on to the next changed case that has histology, and brings its vector up to date."""
    assessor = clinic.model.current().assessor
    with clinic.db.snapshot() as connection, Session(connection) as session:
        if (index := session.get(SimilarityIndex, index_id)) is None:
            return False
        in_use = index.model_version == assessor.bundle.version
        changed = _changed_cases(session, index.cursor) if in_use else []
        case = next((each for each in changed if each.diagnosis), changed[-1] if changed else None)
        cursor = encode_cursor([case.updated_at, case.id]) if case else index.cursor
        facts = case and case.diagnosis and CaseFacts(load_cases(session, [case.lesion_id])[case.id])
        wanted = _photo_before_histology(facts) if facts else None
        its_own = select(LesionVector.image_id).filter_by(index_id=index_id, case_id=case and case.id)
        held = session.scalar(its_own)

    vector = _vector(clinic, assessor, wanted) if wanted and wanted != held else None
    with suppress(IntegrityError), clinic.db.write() as session:  # erased meanwhile, so not met again
        moved = update(SimilarityIndex).filter_by(id=index_id)
        moved = moved.values(cursor=cursor, behind=bool(case), last_number=SimilarityIndex.last_number + 1)
        number = session.scalar(moved.returning(SimilarityIndex.last_number))
        if case and wanted != held:
            session.execute(delete(LesionVector).filter_by(index_id=index_id, case_id=case.id))
        if case and vector and number:
            session.add(
                LesionVector(
                    index_id=index_id, number=number, case_id=case.id, image_id=wanted, vector=vector
                )
            )
    return bool(case)


def _changed_cases(session: Session, cursor: str | None) -> list[Case]:
    cases = select(Case).options(load_only(Case.updated_at, Case.lesion_id, Case.diagnosis), lazyload("*"))
    return fetch_page(session, cases, Paging(cursor=cursor, limit=_CASES_AT_A_TIME), order=_BY_CHANGE)[0]


def _photo_before_histology(facts: CaseFacts) -> UUID | None:
    """The one that decided the case, or else the last that the model read. A later one may show a scar."""
    received_at = min((specimen.received_at for specimen in facts.specimens), default=None)
    earlier = {image.id for image in facts.images if received_at and image.created_at < received_at}
    read = [each for each in facts.assessments if each.result.image and each.image_id in earlier]
    return (facts.assessment if facts.assessment in read else read[-1]).image_id if read else None


def _vector(clinic: Clinic, assessor: Assessor, image_id: UUID) -> bytes | None:
    clinic.gate.wait_until_idle(at_most=_YIELD_SECONDS)
    try:
        return vector_of(assessor, decode(clinic.images.get(image_id)))
    except (ObjectMissing, PhotoError):  # it must not hold up the rest
        log.warning("Image %s cannot be read, so it will not be offered as a similar lesion.", image_id)
        return None


INDEXING = Job(SimilarityIndex, lambda: SimilarityIndex.behind.is_(True), index_next, workers=1)
