"""A cancer risk against the thresholds that judged it, for pages and reports."""

from app.pages.web.filters import probability, threshold
from ml.schemas.assessment import Assessment, Outcome
from ml.schemas.thresholds import Thresholds
from ml.vocabulary import CANCERS, Diagnosis


def scale_position(risk: float, thresholds: Thresholds) -> float:
    """From 0 to 1, with a third for each band: on an even scale the lowest band would be a sliver."""
    low, high = thresholds.benign_cancer_risk, thresholds.suspicious_cancer_risk
    if risk < low:
        return risk / low / 3
    if risk < high:
        return (1 + (risk - low) / (high - low)) / 3
    return (2 + (risk - high) / (1 - high)) / 3 if risk < 1 else 1


def explain_risk(assessment: Assessment, thresholds: Thresholds) -> str:
    """Why the outcome is graver than the image's scores make it look. Empty where they speak for it."""
    image = assessment.image
    if image is None:
        return ""
    chances = image.probabilities
    if assessment.outcome is Outcome.SUSPICIOUS:
        if image.cancer_risk < thresholds.suspicious_cancer_risk:
            return _raised_by_findings(thresholds.suspicious_cancer_risk)
        likeliest = max(chances, key=chances.__getitem__)
        if likeliest in CANCERS:
            return ""
        return (
            f"{likeliest.label} is the likeliest single diagnosis, but the cancers together reach "
            f"{probability(image.cancer_risk)}. From {threshold(thresholds.suspicious_cancer_risk)} "
            "a lesion is suspicious."
        )
    too_risky = any(reason.code == "risk_between_thresholds" for reason in assessment.reasons)
    if not too_risky or image.cancer_risk >= thresholds.benign_cancer_risk:
        return ""
    if chances[Diagnosis.MEL] < thresholds.benign_melanoma_risk:
        return _raised_by_findings(thresholds.benign_cancer_risk)
    return (
        f"Melanoma is at {probability(chances[Diagnosis.MEL])}, and must be under "
        f"{threshold(thresholds.benign_melanoma_risk)} for a lesion to be likely benign."
    )


def _raised_by_findings(limit: float) -> str:
    return (
        f"The findings add to the risk of basal cell carcinoma, and take the total past {threshold(limit)}."
    )
