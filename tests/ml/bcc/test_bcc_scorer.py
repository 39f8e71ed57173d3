import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.schemas.presentation import Presentation
from ml.serving.bcc.scorer import BccScorer
from ml.vocabulary import FINDINGS, Ethnicity, Geography, Sex, Site

NAMES = [finding.name for finding in FINDINGS]
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def maybe(strategy):
    return st.none() | strategy


presentations = st.builds(
    Presentation,
    patient=st.fixed_dictionaries(
        {
            "age": maybe(st.integers(0, 130)),
            "sex": maybe(st.sampled_from(Sex)),
            "ethnicity": maybe(st.sampled_from(Ethnicity)),
            "geography": maybe(st.sampled_from(Geography)),
        }
    ),
    lesion=st.fixed_dictionaries(
        {"site": maybe(st.sampled_from(Site)), "size_mm": maybe(st.floats(0, 1000, exclude_min=True))}
    ),
    findings=st.dictionaries(st.sampled_from(NAMES), maybe(st.booleans())),
)


def with_findings(presentation, **findings):
    return Presentation(
        patient=presentation.patient, lesion=presentation.lesion, findings=presentation.findings | findings
    )


@seeded
@given(presentations)
def test_any_subset_of_fields_scores_and_no_finding_does_not(scorer, presentation):
    score = scorer.score(presentation)
    if presentation.assessed_findings:
        assert 0 < score.probability < 1
        assert score.effects.keys() == presentation.assessed_findings.keys()
    else:
        assert score is None


@seeded
@given(presentations)
def test_an_effect_is_the_change_from_not_assessing_the_finding(scorer, presentation):
    presentation = with_findings(presentation, vessels=True, pigment_network=False)
    score = scorer.score(presentation)
    for name, effect in score.effects.items():
        without = scorer.score(with_findings(presentation, **{name: None}))
        assert effect == pytest.approx(score.probability - without.probability, abs=1e-5)


@seeded
@given(presentations)
def test_a_classic_sign_never_lowers_the_score_even_if_the_table_says_so(scorer, presentation):
    from ml.vocabulary import CLASSIC_BCC_SIGNS

    for sign in CLASSIC_BCC_SIGNS:
        absent, not_assessed, present = (
            scorer.score(with_findings(presentation, vessels=False, **{sign: state})).probability
            for state in (False, None, True)
        )
        assert absent <= not_assessed + 1e-6
        assert not_assessed <= present + 1e-6


def test_evidence_follows_the_findings_and_not_the_age(scorer):
    def evidence(age, **findings):
        return scorer.score(Presentation(patient={"age": age}, findings=findings)).evidence

    assert evidence(55, arborizing_telangiectasia=True) > 1
    assert evidence(55, pigment_network=True) < -1
    assert abs(evidence(20, pale_areas=False)) < 0.3


def test_a_finding_that_the_graph_does_not_know_changes_nothing(fit, simulate):
    graph, spec = fit(simulate(findings=["pigment_network", "vessels"]), epochs=50)
    scorer = BccScorer(graph, spec)
    known = scorer.score(Presentation(findings={"pigment_network": True}))
    both = scorer.score(Presentation(findings={"pigment_network": True, "pink_veil": True}))
    assert "pink_veil" in spec.unused_fields
    assert both.probability == known.probability
    assert both.effects == known.effects | {"pink_veil": 0}
    assert scorer.score(Presentation(findings={"pink_veil": True})) is None


def test_serving_imports_no_training_library():
    code = (
        "import sys, ml.serving.bcc.fusion; print({'torch', 'sklearn', 'scipy', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
