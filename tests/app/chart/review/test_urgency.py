import pytest

from app.chart.review.urgency import Urgency, urgency_of
from ml.schemas.assessment import Assessment, ImageResult, Outcome
from ml.schemas.presentation import Concern
from ml.vocabulary import DIAGNOSES


@pytest.mark.parametrize(
    ("probabilities", "cannot_rule_out", "concern", "expected"),
    [
        ({"mel": 0.06, "scc": 0.06}, ["nv"], {}, Urgency.URGENT),
        ({"mel": 0.02}, ["nv", "mel"], {}, Urgency.URGENT),
        ({}, ["nv"], {"melanoma_features": True}, Urgency.URGENT),
        ({"bcc": 0.9}, ["bcc"], {}, Urgency.SOON),
        ({}, ["nv"], {"bleeding": True}, Urgency.SOON),
        ({"mel": 0.02}, ["nv"], {"asks_expert": True}, Urgency.ROUTINE),
    ],
)
def test_possible_melanoma_or_scc_comes_first(probabilities, cannot_rule_out, concern, expected):
    image = ImageResult.model_construct(
        probabilities=dict.fromkeys(DIAGNOSES, 0) | probabilities, cannot_rule_out=cannot_rule_out
    )
    assessment = Assessment.model_construct(outcome=Outcome.UNCERTAIN, image=image)
    assert urgency_of(assessment, Concern(**concern)) is expected
