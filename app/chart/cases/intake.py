"""From an upload to a stored, assessed and, where needed, referred case. Run these through the gate."""

from collections.abc import Callable
from contextlib import ExitStack
from uuid import UUID

from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.chart.access import find_case, lock_as_assessed, lock_case
from app.chart.care.models import Impression
from app.chart.care.recalls import meet_recalls
from app.chart.cases.follow_up import note_earlier_concern, with_record, with_record_of_case
from app.chart.cases.models import Case, CaseAssessment, CaseImage, ImageKind
from app.chart.cases.photos import check_same_patient, read_photo, storing_image
from app.chart.cases.retries import Attempt, ByContent
from app.chart.cases.same_image import note_same_image
from app.chart.changes import record_change
from app.chart.patients.models import Lesion
from app.chart.registry import find_or_add_patient
from app.chart.review.referrals import open_referral
from app.chart.review.second_read import sample_for_second_read
from app.chart.schemas.cases import CaseView, NewCase
from app.platform.clinic import Clinic
from app.platform.inference.known_facts import with_dicom_facts
from ml.photos.photo import Photo
from ml.schemas.assessment import Assessment
from ml.schemas.presentation import Presentation
from ml.vocabulary import Diagnosis

Also = Callable[[Session, Case], None]


def create_case(
    clinic: Clinic,
    actor: Actor,
    *,
    image: bytes,
    new: NewCase,
    context_image: bytes | None = None,
    idempotency_key: str | ByContent | None = None,
    also: Also | None = None,
) -> CaseView:
    """Returns once the images and the rows are durable. A retry under the same key gives the same case.

    `also` adds the caller's own rows to the transaction that stores the case.
    """
    if idempotency_key is None:
        return _create(clinic, actor, image, context_image, new, None, also)
    attempt = Attempt.of(idempotency_key, image + (context_image or b""), new)
    return attempt.once(
        clinic, actor, lambda: _create(clinic, actor, image, context_image, new, attempt, also)
    )


def _create(
    clinic: Clinic,
    actor: Actor,
    image: bytes,
    context: bytes | None,
    new: NewCase,
    attempt: Attempt | None,
    also: Also | None,
) -> CaseView:
    uploads = [(image, ImageKind.DERMOSCOPIC, "image")]
    if context is not None:
        uploads.append((context, ImageKind.CONTEXT, "context_image"))
    with ExitStack() as storing:
        being_stored = [storing.enter_context(storing_image(clinic, *upload)) for upload in uploads]
        photos = [photo for photo, _ in being_stored]
        new = _completed(clinic, actor, new, photos)
        assessment = _assess(clinic, photos[0], new.presentation)
        images = [when_stored() for _, when_stored in being_stored]
        with clinic.db.write() as session:
            case = Case(
                created_by_id=actor.id,
                lesion=_lesion_for(session, new, assessment.presentation),
                external_id=new.external_id,
                idempotency_key=attempt and attempt.key,
                request_sha256=attempt and attempt.request_sha256,
                images=images,
                assessments=[],
                referrals=[],
                plans=[],
                impressions=[],
                histology_results=[],
            )
            set_committed_value(case, "created_by", actor)  # all that the view needs, without a query
            if new.impression:
                author = session.get_one(Account, actor.id)
                case.impressions.append(
                    Impression(author=author, diagnosis=new.impression, disagrees=False, note="")
                )
            _attach(case, actor, assessment, images[0], question=new.question)
            sample_for_second_read(clinic, case, actor)
            note_same_image(session, actor, case)
            if new.lesion.id:
                note_earlier_concern(session, case)
                meet_recalls(session, actor, case)
            created = record_change(session, actor, case, "case.created")
            if also:
                also(session, case)
            return created


def assess_only(clinic: Clinic, actor: Actor, *, image: bytes, new: NewCase) -> Assessment:
    """The result that `create_case` would give, with nothing stored."""
    photo = read_photo(image)
    return _assess(clinic, photo, _completed(clinic, actor, new, [photo]).presentation).result


def add_context_image(clinic: Clinic, actor: Actor, *, case_id: UUID, image: bytes) -> CaseView:
    """A photo of where the lesion lies. It is stored, and never assessed."""
    with clinic.db.read() as session:
        patient = find_case(session, actor, case_id).lesion.patient
    with storing_image(clinic, image, ImageKind.CONTEXT) as (photo, when_stored):
        check_same_patient(photo, patient.identifier if patient else None)
        stored = when_stored()
        with clinic.db.write() as session:
            case = lock_case(session, actor, case_id)
            case.images.append(stored)
            note_same_image(session, actor, case)
            return record_change(session, actor, case, "case.context_added")


def reassess_case(
    clinic: Clinic,
    actor: Actor,
    *,
    case_id: UUID,
    presentation: Presentation,
    image_id: UUID | None = None,
    assessment_id: UUID | None = None,
) -> CaseView:
    """Assess the image, or another of the case's, under the model now in use. Unset parts are kept.

    `assessment_id` is the one that the actor last saw. If there is a newer one, nothing changes.
    """
    with clinic.db.read() as session:
        case = find_case(session, actor, case_id)
    latest = case.latest
    changed = {part: getattr(presentation, part) for part in presentation.model_fields_set}
    image_id = image_id or latest.image_id
    photo = read_photo(clinic.images.get(image_id))
    entered = with_record_of_case(clinic, actor, case, latest.presentation.model_copy(update=changed))
    assessment = _assess(clinic, photo, entered)
    with clinic.db.write() as session:
        case = lock_as_assessed(session, actor, case_id, assessment_id or latest.id)
        _attach(case, actor, assessment, session.get_one(CaseImage, image_id))
        case.lesion.site = assessment.presentation.lesion.site or case.lesion.site
        return record_change(session, actor, case, "case.reassessed")


def retake_image(clinic: Clinic, actor: Actor, *, case_id: UUID, image: bytes) -> CaseView:
    """Assess a new photo with the findings already entered. If an expert asked for it, they see it."""
    with clinic.db.read() as session:
        before = CaseView.of(case := find_case(session, actor, case_id))
    with storing_image(clinic, image, ImageKind.DERMOSCOPIC) as (photo, when_stored):
        check_same_patient(photo, before.patient.identifier)
        entered = with_record_of_case(clinic, actor, case, case.latest.presentation)
        assessment = _assess(clinic, photo, entered)
        stored = when_stored()
        with clinic.db.write() as session:
            case = lock_as_assessed(session, actor, case_id, before.assessment_id)
            case.images.append(stored)
            _attach(case, actor, assessment, stored)
            if case.expert_wants_photo:
                open_referral(case, actor)
            sample_for_second_read(clinic, case, actor)
            note_same_image(session, actor, case)
            return record_change(session, actor, case, "case.retaken")


def _assess(clinic: Clinic, photo: Photo, entered: Presentation) -> CaseAssessment:
    model = clinic.model.current()
    presentation = with_dicom_facts(entered, photo)
    result = model.assessor.assess(photo, presentation, model.thresholds)
    scores = result.image
    return CaseAssessment(
        presentation=presentation,
        thresholds=model.thresholds,
        result=result,
        outcome=result.outcome,
        model_version=result.model_version,
        cancer_risk=scores and scores.cancer_risk,
        melanoma_risk=scores and scores.probabilities[Diagnosis.MEL],
        entropy=scores and scores.entropy,
        unfamiliarity=scores and scores.unfamiliarity,
    )


def _attach(
    case: Case, actor: Actor, assessment: CaseAssessment, image: CaseImage, *, question: str = ""
) -> None:
    assessment.number = len(case.assessments) + 1
    assessment.image = image
    case.assessments.append(assessment)
    if assessment.result.refer_to_expert or case.open_referral:
        open_referral(case, actor, question=question)


def _lesion_for(session: Session, new: NewCase, presentation: Presentation) -> Lesion:
    if new.lesion.id:
        return session.get_one(Lesion, new.lesion.id)
    identifier, issuer = new.patient.identifier, new.patient.issuer
    patient = find_or_add_patient(session, identifier=identifier, issuer=issuer) if identifier else None
    return Lesion(patient=patient, site=presentation.lesion.site, side=new.lesion.side)


def _completed(clinic: Clinic, actor: Actor, new: NewCase, photos: list[Photo]) -> NewCase:
    new = with_record(clinic, actor, new, photos[0])
    for photo in photos:
        check_same_patient(photo, new.patient.identifier)
    return new
