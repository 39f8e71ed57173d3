from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.chart.risk_scale import explain_risk, scale_position
from ml.schemas.assessment import BccScores, ImageResult
from ml.schemas.presentation import Presentation
from ml.schemas.thresholds import Thresholds
from ml.serving.decision import decide
from ml.vocabulary import CANCERS, Diagnosis

LIMITS = Thresholds(
    benign_cancer_risk=0.03, benign_melanoma_risk=0.012, suspicious_cancer_risk=0.25, max_entropy=1.4
)


@given(st.floats(0, 1.0001), st.sampled_from([(0.03, 0.25), (0, 1), (0.2, 0.2)]))
def test_a_risk_is_drawn_in_its_band(risk, limits):
    low, high = limits
    thresholds = LIMITS.model_copy(update={"benign_cancer_risk": low, "suspicious_cancer_risk": high})
    band = (risk >= low) + (risk >= high)
    assert band / 3 <= scale_position(risk, thresholds) <= (band + 1) / 3


@pytest.mark.parametrize(
    ("chances", "fused", "words"),
    [
        ({"mel": 0.3, "bcc": 0.1}, None, "Nevus is the likeliest single diagnosis, but the cancers together"),
        ({"bcc": 0.2}, 0.4, "take the total from 20% to 40%"),
        ({"bcc": 0.02}, 0.05, "take the total from 2.0% to 5.0%"),
        ({"mel": 0.015}, None, "Melanoma is at 1.5%, which reaches its own limit of 1.2%"),
        ({"mel": 0.9}, None, ""),
        ({"mel": 0.1}, None, ""),
        ({"mel": 0.001}, None, ""),
    ],
)
def test_an_outcome_graver_than_its_scores_look_is_explained(chances, fused, words):
    chances = dict.fromkeys(Diagnosis, 0) | chances | {"nv": 1 - sum(chances.values())}
    image = ImageResult(
        probabilities=chances,
        cancer_risk=sum(chances[cancer] for cancer in CANCERS),
        member_cancer_risks=[],
        cannot_rule_out=[],
        **dict.fromkeys(("entropy", "disagreement", "ambiguity", "unfamiliarity"), 0),
    )
    decision = decide(image, BccScores(fused=fused), 0, Presentation(), LIMITS)
    explanation = explain_risk(SimpleNamespace(image=image, **decision._asdict()), LIMITS)
    assert words in explanation
    assert bool(explanation) == bool(words)
