"""What to do about a result."""

from collections.abc import Mapping

from ml.schemas.assessment import Outcome
from ml.vocabulary import CANCERS, Diagnosis

POSSIBLE = 0.1  # the risk from which a cancer that is not the likeliest still counts

ADVICE = {
    Outcome.RETAKE: "Take another photo, or refer the case. It stays open until you do.",
    Outcome.SUSPICIOUS: "Consider biopsy or treatment, and record your plan.",
    Outcome.UNCERTAIN: "Do not discharge on this result. The case is with an expert; act sooner if worried.",
    Outcome.LIKELY_BENIGN: "No test rules out cancer. Ask the patient to return if the lesion grows, changes "
    "in shape or colour, itches, bleeds or fails to heal. Your own judgement comes first.",
}
_IF_SUSPECTED = {
    Diagnosis.MEL: "Consider prompt excision of the whole lesion with a narrow margin, for histology. "
    "Do not freeze or curette it.",
    Diagnosis.SCC: "Consider prompt biopsy or excision, and examine the regional lymph nodes.",
    Diagnosis.BCC: "Consider biopsy or excision, sooner if it lies near the eye, nose, lip or ear.",
    Diagnosis.AKIEC: "Consider cryotherapy or topical treatment. Biopsy it first if it is thick, tender, "
    "ulcerated or growing.",
}


def cancer_risks(probabilities: Mapping[Diagnosis, float], fused_bcc: float | None) -> dict[Diagnosis, float]:
    """Findings may raise the risk of BCC, but never lower it."""
    risks = {cancer: probabilities[cancer] for cancer in CANCERS}
    risks[Diagnosis.BCC] = max(risks[Diagnosis.BCC], fused_bcc or 0)
    return risks


def advice_if_suspicious(risks: Mapping[Diagnosis, float]) -> str:
    """For the likeliest cancer, unless a graver one that needs histology is also possible."""
    likeliest = max(risks, key=risks.__getitem__)
    gravest = next(each for each in _IF_SUSPECTED if each is likeliest or risks[each] >= POSSIBLE)
    also = "" if gravest is likeliest else f"{gravest.label} is also possible. "
    return f"{also}{_IF_SUSPECTED[gravest]} Record your plan."
