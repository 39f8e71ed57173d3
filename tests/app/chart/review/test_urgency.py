import pytest

from app.chart.models import CaseAssessment, StoredResult
from app.chart.models.documents import StoredScores
from app.chart.rules.referral import urgency_of
from ml.schemas.presentation import Concern
from ml.vocabulary import DIAGNOSES
from tests.samples import new_case
from tests.scripted import scripted_picture


@pytest.fixture
def database_url():
    return None


@pytest.mark.parametrize(
    ("probabilities", "concern", "expected"),
    [
        ({"mel": 0.06, "scc": 0.06}, {}, "urgent"),
        ({}, {"melanoma_features": True}, "urgent"),
        ({"bcc": 0.9}, {}, "soon"),
        ({}, {"bleeding": True}, "soon"),
        ({"mel": 0.02}, {}, "routine"),
    ],
)
def test_possible_melanoma_or_scc_comes_first(api, probabilities, concern, expected):
    case = new_case(api(), {"concern": concern | {"asks_expert": True}}, scripted_picture(**probabilities))
    assert case["referral"]["urgency"] == expected


def test_an_unlikely_melanoma_that_cannot_be_ruled_out_is_urgent():
    image = StoredScores(
        probabilities=dict.fromkeys(DIAGNOSES, 0) | {"mel": 0.02}, cannot_rule_out=["nv", "mel"]
    )
    assessment = CaseAssessment(result=StoredResult.model_construct(image=image))
    assert urgency_of(assessment, Concern(), doubted=True) == "urgent"


def test_a_risk_that_the_findings_raise_counts_too(api):
    findings = dict.fromkeys(("arborizing_telangiectasia", "blue_gray_ovoids", "ulceration"), True)
    case = new_case(api(), {"findings": findings}, scripted_picture(bcc=0.04))
    assert case["assessment"]["image"]["cancer_risk"] < 0.1 <= case["assessment"]["cancer_risk"]
    assert case["urgency"] == "soon"
