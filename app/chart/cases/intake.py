"""From an upload to a stored and assessed case. Run these through the gate."""

from collections.abc import Callable
from contextlib import ExitStack

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.chart.cases.assessing import assess
from app.chart.cases.filing import followed_lesion, refuse_contradiction
from app.chart.cases.photos import check_same_patient, read_photo, storing_image
from app.chart.cases.retries import Attempt, ByContent
from app.chart.changes import Change
from app.chart.loading import FACTS, load_statements
from app.chart.models import Case, CaseAssessment, CaseImage, Impression, Lesion
from app.chart.registry import find_or_add_patient, find_patient_id
from app.chart.review.referrals import request_review
from app.chart.review.second_read import sample_for_second_read
from app.chart.rules.profile import Profile
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import NewCase
from app.chart.schemas.results import ResultView
from app.chart.terms import ImageKind
from app.chart.views import without_hidden_facts
from app.platform.clinic import Clinic
from app.platform.inference.known_facts import completed, dicom_facts
from app.platform.storage.tables import now
from ml.photos.photo import Photo
from ml.schemas.presentation import LesionExam, Presentation
from ml.serving.decision import clinical_reasons

OnStored = Callable[[Session, Case], None]


def create_case(
    clinic: Clinic,
    actor: Actor,
    *,
    image: bytes,
    new: NewCase,
    context_image: bytes | None = None,
    idempotency_key: str | ByContent | None = None,
    on_stored: OnStored | None = None,
) -> CaseView:
    """Returns once the images and the rows are durable. A retry under the same key gives the same case.

    `on_stored` adds the caller's own rows to the transaction that stores the case.
    """
    attempt = idempotency_key and Attempt.of(idempotency_key, image + (context_image or b""), new)
    uploads = [(image, ImageKind.DERMOSCOPIC, "image")]
    if context_image is not None:
        uploads.append((context_image, ImageKind.CONTEXT, "context_image"))

    def create() -> CaseView:
        with ExitStack() as storing:
            being_stored = [storing.enter_context(storing_image(clinic, *upload)) for upload in uploads]
            assessment = _assess_new(clinic, actor, new, [photo for photo, _ in being_stored])
            images = [when_stored() for _, when_stored in being_stored]
            with clinic.db.write() as session:
                change, case = _new_case(session, actor, new, images, assessment)
                if attempt:
                    case.idempotency_key, case.request_sha256 = attempt.key, attempt.request_sha256
                sample_for_second_read(clinic, change, case)
                created = change.record(case, "case.created")
                if on_stored:
                    on_stored(session, case)
                return created

    return attempt.once(clinic, actor, create) if attempt else create()


def assess_only(clinic: Clinic, actor: Actor, *, image: bytes, new: NewCase) -> ResultView:
    """The assessment that `create_case` would store, with nothing stored."""
    photo = read_photo(image)
    result = ResultView.model_validate(_assess_new(clinic, actor, new, [photo]).result)
    sent = completed(new.presentation, dicom_facts(photo))
    return without_hidden_facts(result, actor, list(clinical_reasons(sent)))


def _assess_new(clinic: Clinic, actor: Actor, new: NewCase, photos: list[Photo]) -> CaseAssessment:
    identifier, record = _look_up_record(clinic, actor, new)
    for photo in photos:
        check_same_patient(photo, identifier)
    return assess(clinic, photos[0], new.presentation, *map(dicom_facts, photos[1:]), record)


def _look_up_record(clinic: Clinic, actor: Actor, new: NewCase) -> tuple[str | None, Presentation | None]:
    """The patient's identifier, and what all their cases say, including those that the actor may not see."""
    if not (new.lesion.id or new.patient.identifier):
        return None, None
    with clinic.db.read() as session:
        lesion = _lesion_followed(session, actor, new)
        if lesion:
            identifier, patient_id = lesion.patient.identifier if lesion.patient else None, lesion.patient_id
        else:
            identifier = new.patient.identifier
            patient_id = find_patient_id(session, identifier=identifier, issuer=new.patient.issuer)
        if patient_id:
            statements = load_statements(session, [patient_id])[patient_id]
        else:
            of_lesion = select(Case.statement).where(Case.lesion_id == new.lesion.id)
            statements = [each for each in session.scalars(of_lesion) if each] if lesion else []
    site = lesion.site if lesion else None
    return identifier, Presentation(
        patient=Profile(statements).on(now().date()), lesion=LesionExam(site=site)
    )


def _lesion_followed(session: Session, actor: Actor, new: NewCase) -> Lesion | None:
    if new.lesion.id is None:
        return None
    lesion = followed_lesion(session, actor, new.lesion.id, new.patient, field="lesion.id")
    refuse_contradiction("lesion.site", new.lesion.site, lesion.site or new.lesion.site)
    refuse_contradiction("lesion.side", new.lesion.side, lesion.side or new.lesion.side)
    return lesion


def _new_case(
    session: Session, actor: Actor, new: NewCase, images: list[CaseImage], assessment: CaseAssessment
) -> tuple[Change, Case]:
    identifier, issuer = new.patient.identifier, new.patient.issuer
    if new.lesion.id:
        change, patient = Change(session, actor, Lesion.id == new.lesion.id), None
    else:
        patient = find_or_add_patient(session, identifier=identifier, issuer=issuer) if identifier else None
        change = Change(session, actor, None, [patient.id] if patient else [])
    lesion = _lesion_followed(session, actor, new) or Lesion(patient=patient)
    lesion.side, lesion.label = new.lesion.side or lesion.side, new.lesion.label or lesion.label
    author = session.get_one(Account, actor.id)
    case = Case(
        created_at=change.now,
        created_by_id=actor.id,
        created_by=author,
        lesion=lesion,
        external_id=new.external_id,
        **{facts.key: [] for facts in FACTS},
    )
    for image in images:
        change.add(case.images, image)
    change.add_assessment(case, assessment, images[0])
    if new.impression:
        impression = Impression(author=author, diagnosis=new.impression, disagrees=False, note="")
        change.add(case.impressions, impression)
    if assessment.entered.concern.asks_expert:
        request_review(change, case, question=new.question)
    return change, case
