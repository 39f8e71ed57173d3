"""Adding and withdrawing a case's photos, and changing its findings. Run these through the gate."""

from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.cases.assessing import assess_again
from app.chart.cases.photos import check_same_patient, read_photo, storing_image
from app.chart.changes import changing, refuse_if_withdrawn
from app.chart.reading import read_state, shown_image
from app.chart.review.referrals import request_review
from app.chart.review.second_read import sample_for_second_read
from app.chart.rules.state import CaseState
from app.chart.schemas.cases import CaseView
from app.chart.terms import ImageKind
from app.platform.clinic import Clinic
from ml.photos.photo import Photo
from ml.schemas.presentation import Presentation


def add_context_image(clinic: Clinic, actor: Actor, *, case_id: UUID, image: bytes) -> CaseView:
    """A photo of where the lesion lies. It is stored, and never assessed."""
    with storing_image(clinic, image, ImageKind.CONTEXT) as (photo, when_stored):
        stored = when_stored()
        with changing(clinic, actor, case_id) as (change, state):
            _check_patient(photo, state)
            change.add(state.case.images, stored)
            return change.record(state.case, "case.context_added")


def retake_image(clinic: Clinic, actor: Actor, *, case_id: UUID, image: bytes) -> CaseView:
    """Assess a new photo with the findings already entered."""
    before = read_state(clinic, actor, case_id)
    with storing_image(clinic, image, ImageKind.DERMOSCOPIC) as (photo, when_stored):
        assessment, stored = assess_again(clinic, before, photo, before.facts.entered), when_stored()
        with changing(clinic, actor, case_id, assessment_id=before.facts.assessment.id) as (change, state):
            _check_patient(photo, state)
            change.add(state.case.images, stored)
            change.add_assessment(state.case, assessment, stored)
            sample_for_second_read(clinic, change, state.case)
            return change.record(state.case, "case.retaken")


def reassess_case(
    clinic: Clinic,
    actor: Actor,
    *,
    case_id: UUID,
    presentation: Presentation,
    assessment_id: UUID | None = None,
) -> CaseView:
    """Assess the photo again under the model now in use. Parts of `presentation` that are not set are kept.

    `assessment_id` is the one that the actor last saw. If there is a newer one, nothing changes.
    """
    before = refuse_if_withdrawn(read_state(clinic, actor, case_id))
    current, earlier = before.facts.assessment, before.facts.entered
    entered = earlier.model_copy(
        update={part: getattr(presentation, part) for part in presentation.model_fields_set}
    )
    assessment = assess_again(clinic, before, read_photo(clinic.images.get(current.image_id)), entered)
    with changing(clinic, actor, case_id, assessment_id=assessment_id or current.id) as (change, state):
        case = refuse_if_withdrawn(state).case
        change.add_assessment(case, assessment, shown_image(state, current.image_id))
        if entered.concern.asks_expert and not earlier.concern.asks_expert:
            request_review(change, case)
        return change.record(case, "case.reassessed")


def withdraw_image(clinic: Clinic, actor: Actor, *, case_id: UUID, image_id: UUID) -> CaseView:
    """It is never shown or exported again, and the case stands as if it had never been added.

    A case with no dermoscopic photo left is withdrawn whole, until a retake gives it one.
    """
    before = read_state(clinic, actor, case_id)
    wrong = shown_image(before, image_id)
    left = next((each for each in reversed(before.facts.assessments) if each.image_id != image_id), None)
    assessment = None
    if left and left.entered != before.facts.entered:  # the findings have changed since that photo
        photo = read_photo(clinic.images.get(left.image_id))
        assessment = assess_again(clinic, before, photo, before.facts.entered, ignoring=wrong)
    with changing(clinic, actor, case_id, assessment_id=before.facts.assessment.id) as (change, state):
        image = shown_image(state, image_id)
        image.withdrawn_at, image.withdrawn_by_id = change.now, actor.id
        if left and assessment:
            change.add_assessment(state.case, assessment, shown_image(state, left.image_id))
        return change.record(state.case, "case.image_withdrawn", image_id=str(image_id))


def _check_patient(photo: Photo, state: CaseState) -> None:
    patient = state.case.lesion.patient
    check_same_patient(photo, patient.identifier if patient else None)
