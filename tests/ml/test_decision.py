import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.schemas.assessment import BccScores, ImageResult, Reason
from ml.schemas.presentation import Concern, LesionExam, PatientProfile, Presentation
from ml.schemas.thresholds import Thresholds
from ml.serving.decision import decide, decide_retake
from ml.serving.emcd import entropy
from ml.vocabulary import CANCER_COLUMNS, DIAGNOSES, FindingName, Site

THRESHOLDS = Thresholds(
    benign_cancer_risk=0.03, benign_melanoma_risk=0.01, suspicious_cancer_risk=0.3, max_entropy=1.4
)


def image(unfamiliarity=0.5, **probabilities):
    probabilities["nv"] = max(1 - sum(probabilities.values()), 0)
    values = np.array([probabilities.get(diagnosis, 0.0) for diagnosis in DIAGNOSES])
    return ImageResult(
        probabilities=dict(zip(DIAGNOSES, values, strict=True)),
        cancer_risk=values[CANCER_COLUMNS].sum(),
        entropy=entropy(values),
        disagreement=0,
        ambiguity=entropy(values),
        member_cancer_risks=[],
        cannot_rule_out=[],
        unfamiliarity=unfamiliarity,
    )


def decided(result, fused=None, evidence=0.0, **entered):
    decision = decide(result, BccScores(fused=fused), evidence, Presentation(**entered), THRESHOLDS)
    return decision.outcome, [reason.code for reason in decision.reasons]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (image(mel=0.005), ("likely_benign", [])),
        (image(mel=0.02), ("uncertain", ["risk_between_thresholds"])),
        (image(bcc=0.04), ("uncertain", ["risk_between_thresholds"])),
        (image(bkl=0.25, df=0.25, vasc=0.25, bcc=0.02), ("uncertain", ["high_uncertainty"])),
        (image(unfamiliarity=1.1), ("uncertain", ["unfamiliar_image"])),
        (image(mel=0.6), ("suspicious", [])),
        (image(mel=0.2, bcc=0.2, scc=0.2, akiec=0.2), ("suspicious", ["high_uncertainty"])),
    ],
)
def test_outcome_of_the_image_alone(result, expected):
    assert decided(result) == expected


@pytest.mark.parametrize(
    ("entered", "code"),
    [
        ({"patient": {"age": 17}}, "outside_evidence"),
        ({"patient": {"age": 0}}, "outside_evidence"),
        ({"patient": {"fitzpatrick": 5}}, "outside_evidence"),
        *(({"lesion": {"site": site}}, "outside_evidence") for site in ("palm_sole", "nail", "mucosa")),
        ({"concern": {"asks_expert": True}}, "clinician_asks"),
        *(({"concern": {worry: True}}, "clinician_concern") for worry in list(Concern.model_fields)[:4]),
        ({"findings": {"arborizing_telangiectasia": True}}, "image_findings_disagree"),
    ],
)
def test_what_the_clinician_enters_stops_a_clearance(entered, code):
    assert decided(image(), **entered) == ("uncertain", [code])


def test_an_adult_at_an_ordinary_site_is_not_referred():
    assert decided(image(), patient={"age": 18, "fitzpatrick": 4}, lesion={"site": "hand_foot"})[1] == []


def test_findings_can_make_a_lesion_suspicious_for_bcc():
    decision = decide(image(bcc=0.15), BccScores(fused=0.7), 3.0, Presentation(), THRESHOLDS)
    assert decision.summary == "Suspicious for basal cell carcinoma."


def test_findings_against_a_bcc_refer_it_but_leave_it_suspicious():
    assert decided(image(bcc=0.8), fused=0.01, evidence=-5) == ("suspicious", ["image_findings_disagree"])


def test_a_retake_is_referred_only_for_a_clinical_reason():
    blurred = [Reason(code="blurred", message="")]
    assert not decide_retake(blurred, Presentation()).refer_to_expert
    assert decide_retake(blurred, Presentation(concern={"bleeding": True})).refer_to_expert


small = st.one_of(st.floats(0, 0.01), st.floats(0, 0.25))
presentations = st.builds(
    Presentation,
    patient=st.builds(PatientProfile, age=st.none() | st.integers(0, 130)),
    lesion=st.builds(LesionExam, site=st.none() | st.sampled_from(Site)),
    findings=st.dictionaries(st.sampled_from(FindingName), st.none() | st.booleans()),
    concern=st.builds(Concern, changing=st.booleans(), asks_expert=st.booleans()),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.builds(image, mel=small, bcc=small, scc=small, bkl=small),
    st.floats(0, 1),
    st.floats(-8, 8),
    presentations,
)
def test_nothing_entered_makes_the_outcome_milder(result, fused, evidence, presentation):
    alone, _ = decided(result)
    decision = decide(result, BccScores(fused=fused), evidence, presentation, THRESHOLDS)
    assert decision.outcome != "likely_benign" or (alone == "likely_benign" and not decision.reasons)
    assert alone != "suspicious" or decision.outcome == "suspicious"
    assert decision.refer_to_expert == bool(decision.reasons)
    assert decision.outcome != "uncertain" or decision.refer_to_expert
