"""Adding and withdrawing a case's photos, and changing its findings. Run these through the gate."""

from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.cases.assessing import assess_again
from app.chart.cases.intake import OnStored
from app.chart.cases.photos import check_same_patient, read_photo, storing_image
from app.chart.changes import Change, case_changed, changing, refuse_if_withdrawn
from app.chart.details import LesionHistory
from app.chart.models import CaseAssessment, CaseImage
from app.chart.patients.identity import check_consent
from app.chart.reading import read_state, shown_image
from app.chart.registry import identifiers_of
from app.chart.review.referrals import request_review
from app.chart.review.second_read import sample_for_second_read
from app.chart.rules.facts import current_views, model_outcome
from app.chart.rules.state import CaseState
from app.chart.schemas.cases import CaseView
from app.chart.terms import ImageKind
from app.platform.clinic import Clinic
from app.platform.errors import Forbidden
from ml.photos.photo import Photo
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import Presentation


def add_context_image(
    clinic: Clinic,
    actor: Actor,
    *,
    case_id: UUID,
    image: bytes,
    kind: ImageKind = ImageKind.CONTEXT,
    on_stored: OnStored | None = None,
) -> CaseView:
    """An overview or a close-up. It is stored, and never assessed."""
    with storing_image(clinic, image, kind) as (photo, when_stored):
        stored = when_stored()
        with changing(clinic, actor, case_id) as (change, state):
            _add_image(change, state, photo, stored, on_stored)
            return change.record(state.case, "case.context_added")


def retake_image(
    clinic: Clinic,
    actor: Actor,
    *,
    case_id: UUID,
    image: bytes,
    further_view: bool = False,
    on_stored: OnStored | None = None,
) -> CaseView:
    """Assess a new photo with the findings already entered.

    A `further_view` stands beside the case's other photos, and the most worrying of them decides.
    """
    before = read_state(clinic, actor, case_id)
    with storing_image(clinic, image, ImageKind.DERMOSCOPIC) as (photo, when_stored):
        assessment, stored = assess_again(clinic, before, photo, before.facts.entered), when_stored()
        stored.further_view = further_view
        with changing(clinic, actor, case_id) as (change, state):
            if state.facts.entered != before.facts.entered:
                raise case_changed()
            _add_image(change, state, photo, stored, on_stored)
            change.add_assessment(state.case, assessment, stored)
            sample_for_second_read(clinic, change, state.case)
            return change.record(state.case, "case.view_added" if further_view else "case.retaken")


def reassess_case(
    clinic: Clinic,
    actor: Actor,
    *,
    case_id: UUID,
    presentation: Presentation,
    assessment_id: UUID | None = None,
) -> CaseView:
    """Assess each view again under the model now in use. Parts of `presentation` that are not set are kept.

    `assessment_id` is the one that the actor last saw. If there is a newer one, nothing changes.
    """
    before = refuse_if_withdrawn(read_state(clinic, actor, case_id))
    earlier = before.facts.entered
    entered = earlier.model_copy(
        update={part: getattr(presentation, part) for part in presentation.model_fields_set}
    )
    results = assess_views(clinic, before, before.facts.views, entered)
    with changing(clinic, actor, case_id, assessment_id=assessment_id) as (change, state):
        case = refuse_if_withdrawn(state).case
        add_results(change, before, state, results)
        if entered.concern.asks_expert and not earlier.concern.asks_expert:
            request_review(change, case)
        return change.record(case, "case.reassessed")


def correct_history(clinic: Clinic, actor: Actor, *, case_id: UUID, history: LesionHistory) -> CaseView:
    with changing(clinic, actor, case_id) as (change, state):
        state.case.lesion_history = history
        return change.record(state.case, "case.history_corrected")


def withdraw_image(clinic: Clinic, actor: Actor, *, case_id: UUID, image_id: UUID) -> CaseView:
    """It is never shown or exported again, and the case stands as if it had never been added.

    A case with no dermoscopic photo left is withdrawn whole, until a retake gives it one.
    """
    before = read_state(clinic, actor, case_id)
    wrong = shown_image(before, image_id)
    outcomes = {model_outcome(each) for each in before.facts.assessed if each.image_id == image_id}
    if actor.practice_id and outcomes & {Outcome.SUSPICIOUS, Outcome.UNCERTAIN}:
        message = (
            "This photo raised a concern, so only the clinic can withdraw it. Tell the expert in a question."
        )
        raise Forbidden(message, code="expert_decides")
    left = current_views(
        [each for each in before.facts.images if each is not wrong], before.facts.assessments
    )
    stale = [each for each in left if each.entered != before.facts.entered]  # the findings have changed since
    results = assess_views(clinic, before, stale, before.facts.entered, ignoring=wrong)
    with changing(clinic, actor, case_id) as (change, state):
        add_results(change, before, state, results)
        image = shown_image(state, image_id)
        image.withdrawn_at, image.withdrawn_by_id = change.now, actor.id
        return change.record(state.case, "case.image_withdrawn", image_id=str(image_id))


def assess_views(
    clinic: Clinic,
    state: CaseState,
    views: list[CaseAssessment],
    entered: Presentation,
    *,
    ignoring: CaseImage | None = None,
) -> dict[UUID, CaseAssessment]:
    """By the id of the image."""
    photos = ((each.image_id, read_photo(clinic.images.get(each.image_id))) for each in views)
    return {key: assess_again(clinic, state, photo, entered, ignoring=ignoring) for key, photo in photos}


def add_results(
    change: Change, before: CaseState, state: CaseState, results: dict[UUID, CaseAssessment]
) -> None:
    if [each.id for each in before.facts.assessed] != [each.id for each in state.facts.assessed]:
        raise case_changed()
    for image_id, assessment in results.items():
        change.add_assessment(state.case, assessment, shown_image(state, image_id))


def _add_image(
    change: Change, state: CaseState, photo: Photo, image: CaseImage, on_stored: OnStored | None
) -> None:
    patient = state.case.lesion.patient
    check_consent(patient)
    check_same_patient(
        photo, identifiers_of(change.session, patient), patient.birth_date if patient else None
    )
    if on_stored:
        on_stored(change.session, state.case)
    change.add(state.case.images, image)
