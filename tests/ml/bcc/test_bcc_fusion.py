import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.serving.bcc.fusion import Fusion
from ml.serving.bcc.scorer import FindingsScore

shares, evidences = st.floats(0, 1), st.floats(-20, 20)
seeded = settings(derandomize=True, deadline=None, database=None)


def score(evidence):
    return FindingsScore(probability=0.67, effects={}, evidence=evidence)


@pytest.fixture
def fit_fusion():
    pytest.importorskip("sklearn")
    from ml.training.bcc.fit_fusion import fit_fusion

    return fit_fusion


@seeded
@given(shares, shares)
def test_no_findings_and_uninformative_findings_leave_the_image_probability(weight, image):
    fusion = Fusion(findings_weight=weight)
    assert fusion.fuse(image, None) == image
    assert fusion.fuse(image, score(0)) == pytest.approx(image)


@seeded
@given(shares, st.tuples(shares, shares), st.tuples(evidences, evidences))
def test_fusion_is_a_probability_that_rises_with_both(weight, images, evidence):
    fusion = Fusion(findings_weight=weight)
    low, high = (fusion.fuse(pick(images), score(pick(evidence))) for pick in (min, max))
    assert 0 <= low <= high + 1e-12
    assert high <= 1


def simulated(findings_signal):
    rng = np.random.default_rng(0)
    is_bcc = rng.random(1000) < 0.67
    image, evidence = (signal * (is_bcc - 0.5) + rng.normal(size=1000) for signal in (2, findings_signal))
    return 1 / (1 + np.exp(2 - 2 * image)), evidence, is_bcc


def test_the_fitted_fusion_beats_both_parts_on_other_lesions(fit_fusion):
    from sklearn.metrics import roc_auc_score

    image, evidence, is_bcc = simulated(findings_signal=1.2)
    scores = [score(value) for value in evidence]
    fusion = fit_fusion(image[:400], [None] * 50 + scores[50:400], is_bcc[:400])
    fused = list(map(fusion.fuse, image, scores))
    fused_auc, *parts = (roc_auc_score(is_bcc[400:], values[400:]) for values in (fused, image, evidence))
    assert fused_auc > max(parts) + 0.01


def test_misleading_findings_get_no_weight(fit_fusion):
    image, evidence, is_bcc = simulated(findings_signal=-1)
    assert fit_fusion(image, [score(value) for value in evidence], is_bcc).findings_weight == 0


def test_too_few_lesions_are_refused_with_the_counts(fit_fusion):
    with pytest.raises(ValueError, match="there are 1 and 0"):
        fit_fusion([0.9, 0.1], [score(1), None], [True, False])
