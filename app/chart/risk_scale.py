"""A cancer risk against the thresholds that judged it, for pages and reports."""

from app.chart.formatting import probability, threshold
from app.chart.schemas.results import ResultView, ThresholdsView
from ml.schemas.assessment import Outcome
from ml.vocabulary import CANCERS, Diagnosis


def scale_position(risk: float, thresholds: ThresholdsView) -> float:
    """From 0 to 1, with a third for each band: on an even scale the lowest band would be a sliver."""
    low, high = thresholds.benign_cancer_risk, thresholds.suspicious_cancer_risk
    if risk < low:
        return risk / low / 3
    if risk < high:
        return (1 + (risk - low) / (high - low)) / 3
    return (2 + (risk - high) / (1 - high)) / 3 if risk < 1 else 1


def explain_risk(assessment: ResultView, thresholds: ThresholdsView) -> str:
    """Why the outcome is graver than the differential makes it look. Empty where that speaks for itself."""
    image, risk = assessment.image, assessment.cancer_risk
    if image is None or risk is None:
        return ""
    chances = image.probabilities
    if probability(risk) != probability(image.cancer_risk):
        return (
            "The findings add to the risk of basal cell carcinoma, and take the total from "
            f"{probability(image.cancer_risk)} to {probability(risk)}."
        )
    likeliest = max(chances, key=chances.__getitem__)
    if assessment.outcome is Outcome.SUSPICIOUS and likeliest not in CANCERS:
        return (
            f"{likeliest.label} is the likeliest single diagnosis, but the cancers together reach "
            f"{probability(risk)}. From {threshold(thresholds.suspicious_cancer_risk)} "
            "a lesion is suspicious."
        )
    too_risky = any(reason.code == "risk_between_thresholds" for reason in assessment.reasons)
    if too_risky and risk < thresholds.benign_cancer_risk:
        return (
            f"Melanoma is at {probability(chances[Diagnosis.MEL])}, which reaches its own limit of "
            f"{threshold(thresholds.benign_melanoma_risk)} for a likely benign result."
        )
    return ""
