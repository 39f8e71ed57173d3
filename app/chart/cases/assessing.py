"""Running the model on a photo, with all that is known of its patient and lesion. Use it through the gate."""

from app.chart.models import CaseAssessment, CaseImage, StoredResult, StoredThresholds
from app.chart.rules.profile import Profile
from app.chart.rules.state import CaseState
from app.chart.rules.timeline import site_of
from app.platform.clinic import Clinic
from app.platform.inference.known_facts import completed, dicom_facts, fill_gaps
from ml.photos.photo import Photo
from ml.schemas.assessment import Assessment
from ml.schemas.presentation import LesionExam, Presentation
from ml.schemas.thresholds import Thresholds
from ml.vocabulary import Diagnosis


def assess(
    clinic: Clinic, photo: Photo, entered: Presentation, *known: Presentation | None
) -> CaseAssessment:
    """What was entered wins, then the photo's DICOM tags, then each of `known` in turn."""
    model, presentation = clinic.model.current(), completed(entered, dicom_facts(photo), *known)
    result = model.assessor.assess(photo, presentation, model.thresholds)
    return stored_assessment(result, model.thresholds, entered=entered, presentation=presentation)


def stored_assessment(
    result: Assessment, thresholds: Thresholds, *, entered: Presentation, presentation: Presentation
) -> CaseAssessment:
    scores = result.image
    return CaseAssessment(
        entered=entered,
        presentation=presentation,
        thresholds=StoredThresholds(thresholds.model_dump()),
        result=StoredResult.model_validate(result.model_dump(mode="json")),
        outcome=result.outcome,
        model_version=result.model_version,
        cancer_risk=scores and scores.cancer_risk,
        melanoma_risk=scores and scores.probabilities[Diagnosis.MEL],
        entropy=scores and scores.entropy,
        unfamiliarity=scores and scores.unfamiliarity,
    )


def assess_again(
    clinic: Clinic,
    state: CaseState,
    photo: Photo,
    entered: Presentation,
    *,
    ignoring: CaseImage | None = None,
) -> CaseAssessment:
    """For a stored case. What it said before is left out, since that may be what is being corrected."""
    evidence, facts = state.evidence, state.facts
    statements = list(evidence.profile.statements)
    if facts.statement:
        statements.remove(facts.statement)
    details = fill_gaps(evidence.profile.details, birth_date=state.case.birth_date)
    record = Presentation(
        patient=Profile(statements, details).on(evidence.day, facts.taken_on),
        lesion=LesionExam(site=site_of([other for other in evidence.timeline.cases if other is not facts])),
    )
    tags = (image.dicom for image in reversed(facts.images) if image is not ignoring)
    return assess(clinic, photo, entered, *tags, record)
