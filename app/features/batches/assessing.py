"""The background job that turns each waiting file into a case."""

from uuid import UUID

from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.cases.intake import create_case
from app.chart.models import Case
from app.chart.schemas.entries import NewCase
from app.features.batches.models import Batch, BatchFile, BatchStatus, FileStatus
from app.features.batches.repeats import find_repeat
from app.platform.clinic import Clinic
from app.platform.errors import AppError, Conflict, Unavailable
from app.platform.jobs.job import Job
from app.platform.storage.objects import ObjectMissing
from app.platform.storage.tables import now

MAX_TRIES = 3  # so that an image which brings the server down cannot do so for ever
_GIVEN_UP = f"The server failed {MAX_TRIES} times on this image. Upload it as a single case."
_NO_LONGER_HELD = dict.fromkeys(("entered", "upload_id", "patient_key"))
_YIELD_SECONDS = 2  # under constant uploads a batch still moves, by one image in this time


def assess_next(clinic: Clinic, batch_id: UUID) -> bool:
    clinic.gate.wait_until_idle(at_most=_YIELD_SECONDS)
    with clinic.db.write() as session:
        waiting = select(BatchFile).filter_by(batch_id=batch_id, status=FileStatus.WAITING)
        file = session.scalar(waiting.order_by(BatchFile.number).limit(1))
        if file is None or file.upload_id is None:
            running = update(Batch).filter_by(id=batch_id, status=BatchStatus.RUNNING)
            session.execute(running.values(status=BatchStatus.FINISHED, ended_at=now()))
            return False
        tries, upload_id = file.tries, file.upload_id
        actor = Actor.model_validate(session.get_one(Batch, batch_id).created_by)
        new = file.entered or NewCase()
        _change(session, file, tries=tries + 1)
    clinic.images.mark(upload_id)
    try:
        error = _create_case(clinic, actor, file, upload_id, new) if tries < MAX_TRIES else _GIVEN_UP
    except (Unavailable, OperationalError):  # not the image's fault, so not one of its tries
        with clinic.db.write() as session:
            _change(session, file, tries=tries)
        raise
    if error:
        with clinic.db.write() as session:
            _change(session, file, status=FileStatus.FAILED, error=error, entered=None, upload_id=None)
    clinic.images.delete(upload_id)
    return True


def _create_case(clinic: Clinic, actor: Actor, file: BatchFile, upload_id: UUID, new: NewCase) -> str | None:
    """Returns why no case could be made, or None if the file has one."""

    def tie_to_file(session: Session, case: Case) -> None:
        """Runs in the case's transaction, so that a file gives exactly one case."""
        if find_repeat(session, actor, image, new, but=case.id):
            raise Unavailable("Another server has just filed this image.")  # the next try skips it
        if not _change(session, file, status=FileStatus.ASSESSED, case_id=case.id, **_NO_LONGER_HELD):
            raise Conflict("The file was cancelled, erased or assessed meanwhile.")

    try:
        image = clinic.images.get(upload_id)
        if not _skip_if_repeated(clinic, actor, file, image, new):
            create_case(clinic, actor, image=image, new=new, on_stored=tie_to_file)
    except ObjectMissing:
        return "The image is no longer in the image store. Upload it again."
    except Unavailable:
        raise
    except AppError as refusal:
        return refusal.message
    return None


def _skip_if_repeated(clinic: Clinic, actor: Actor, file: BatchFile, image: bytes, new: NewCase) -> bool:
    """A row that says something new of the case fails instead, so that somebody looks at it."""
    with clinic.db.read() as session:
        repeat = find_repeat(session, actor, image, new)
    if repeat:
        status = FileStatus.FAILED if repeat.news else FileStatus.SKIPPED
        with clinic.db.write() as session:
            _change(
                session, file, status=status, error=repeat.message, case_id=repeat.case_id, **_NO_LONGER_HELD
            )
    return repeat is not None


def _change(session: Session, file: BatchFile, **values: object) -> bool:
    still_waiting = update(BatchFile).filter_by(id=file.id, status=FileStatus.WAITING)
    return session.connection().execute(still_waiting.values(**values)).rowcount > 0


# One worker per server, so that batches take turns and load it no more than a single upload does.
ASSESSING = Job(Batch, lambda: Batch.status == BatchStatus.RUNNING, assess_next, workers=1)
