"""The decision rule: from scores and what the clinician entered to an outcome, with every reason in words."""

from collections.abc import Iterator
from typing import NamedTuple

from ml.schemas.assessment import BccScores, ImageResult, Outcome, Reason, Scores
from ml.schemas.presentation import Presentation
from ml.schemas.thresholds import Thresholds, triage
from ml.serving.advice import ADVICE, advice_if_suspicious, cancer_risks
from ml.vocabulary import CLASSIC_BCC_SIGNS, Diagnosis, Site

ADULT_AGE = 18
SITES_OUTSIDE_EVIDENCE = (Site.PALM_SOLE, Site.NAIL, Site.MUCOSA)
SKIN_TYPES_OUTSIDE_EVIDENCE = (5, 6)
# Findings take a side once they multiply or divide the odds of BCC by e to these powers.
EVIDENCE_FOR_BCC, EVIDENCE_AGAINST_BCC = 1.0, -2.0
IMAGE_FOR_BCC, IMAGE_AGAINST_BCC = 0.7, 0.1

# The reasons that rest on what was entered, and not on the model's scores.
CLINICAL_REASONS = ("outside_evidence", "unreadable_fact", "clinician_concern", "clinician_asks")

_CONCERNS = {
    "suspects_malignancy": "suspects malignancy",
    "changing": "reports change",
    "bleeding": "reports bleeding",
    "melanoma_features": "sees features of melanoma",
}
SUMMARIES = {
    Outcome.UNCERTAIN: "This lesion cannot safely be called benign.",
    Outcome.LIKELY_BENIGN: "Low risk of cancer, and no reason to refer.",
}


class Decision(NamedTuple):
    outcome: Outcome
    refer_to_expert: bool
    summary: str
    reasons: list[Reason]
    cancer_risk: float | None = None
    risks: dict[Diagnosis, float] | None = None  # of each cancer, if the outcome is suspicious

    @property
    def advice(self) -> str:
        return advice_if_suspicious(self.risks) if self.risks else ADVICE[self.outcome]


def decide(
    image: ImageResult, bcc: BccScores, evidence: float, presentation: Presentation, thresholds: Thresholds
) -> Decision:
    """`evidence` is what the findings add to the log-odds of BCC."""
    risks = cancer_risks(image.probabilities, bcc.fused)
    cancer_risk = min(image.cancer_risk + (risks[Diagnosis.BCC] - image.probabilities[Diagnosis.BCC]), 1.0)
    scores = Scores(cancer_risk, risks[Diagnosis.MEL], image.entropy)
    by_scores = triage(scores, thresholds)
    suspicious = by_scores.outcome is Outcome.SUSPICIOUS
    possible = {
        "risk_between_thresholds": by_scores.between_thresholds
        and "The risk of cancer is too high to clear the lesion and too low to call it suspicious.",
        "high_uncertainty": by_scores.high_uncertainty and "The model is torn between several diagnoses.",
        "unfamiliar_image": image.unfamiliarity > 1
        and "The image is unlike those that the model learnt from, so its scores may mislead.",
        "image_findings_disagree": _disagreement(image, evidence, presentation, by_scores.outcome),
    }
    reasons = [Reason(code=code, message=message) for code, message in possible.items() if message]
    reasons += clinical_reasons(presentation, concern_is_met=suspicious)
    if suspicious:
        cancer = max(risks, key=risks.__getitem__).label
        summary = f"Suspicious for {cancer[0].lower()}{cancer[1:]}."
        return Decision(Outcome.SUSPICIOUS, bool(reasons), summary, reasons, cancer_risk, risks)
    outcome = Outcome.UNCERTAIN if reasons else Outcome.LIKELY_BENIGN
    return Decision(outcome, bool(reasons), SUMMARIES[outcome], reasons, cancer_risk)


def decide_retake(problems: list[Reason], presentation: Presentation) -> Decision:
    reasons = list(clinical_reasons(presentation))
    summary = "This photo cannot be assessed, which says nothing about the lesion."
    return Decision(Outcome.RETAKE, bool(reasons), summary, problems + reasons)


def decide_without_model(presentation: Presentation) -> Decision:
    failed = Reason(code="model_failed", message="The model failed on this case, so an expert must see it.")
    summary = "The image could not be assessed."
    return Decision(Outcome.UNCERTAIN, True, summary, [failed, *clinical_reasons(presentation)])


def _disagreement(image: ImageResult, evidence: float, presentation: Presentation, outcome: Outcome) -> str:
    from_image = image.probabilities[Diagnosis.BCC]
    if evidence <= EVIDENCE_AGAINST_BCC and from_image >= IMAGE_FOR_BCC:
        return "The image points to basal cell carcinoma, but the findings point away from it."
    # Many absent findings can outweigh one classic sign in the score, but must not clear it.
    classic_sign = any(presentation.findings.get(sign) for sign in CLASSIC_BCC_SIGNS)
    for_bcc = evidence >= EVIDENCE_FOR_BCC or (classic_sign and outcome is not Outcome.SUSPICIOUS)
    if for_bcc and from_image < IMAGE_AGAINST_BCC:
        return "The findings point to basal cell carcinoma, but the image does not."
    return ""


def clinical_reasons(presentation: Presentation, *, concern_is_met: bool = False) -> Iterator[Reason]:
    patient, site, concern = presentation.patient, presentation.lesion.site, presentation.concern
    gaps = {
        f"patients under {ADULT_AGE}": patient.age is not None and patient.age < ADULT_AGE,
        f"this site ({site and site.label.lower()})": site in SITES_OUTSIDE_EVIDENCE,
        "skin types V and VI": patient.fitzpatrick in SKIN_TYPES_OUTSIDE_EVIDENCE,
    }
    if unproven := [gap for gap, applies in gaps.items() if applies]:
        message = f"The model has too little evidence for {', or for '.join(unproven)}."
        yield Reason(code="outside_evidence", message=message)
    known = {"age": patient.age, "site": site}
    if unread := [fact for fact in presentation.unreadable if known[fact] is None]:
        message = (
            f"The {' and '.join(unread)} that came with the photo could not be read. Enter what you know."
        )
        yield Reason(code="unreadable_fact", message=message)
    worries = [words for field, words in _CONCERNS.items() if getattr(concern, field)]
    if worries and not concern_is_met:
        yield Reason(code="clinician_concern", message=f"The clinician {' and '.join(worries)}.")
    if concern.asks_expert:
        yield Reason(code="clinician_asks", message="The clinician asked for an expert's opinion.")
