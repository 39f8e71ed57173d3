"""Each metric against an independent implementation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("sklearn")

from scipy import stats
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from ml.evaluation.metrics import Reliability, UncertaintyMatrix, auc, balanced_accuracy, bootstrap, share
from ml.serving.emcd import entropy


def seeded(test):
    return settings(derandomize=True, max_examples=20, deadline=None)(given(st.integers(0, 10**6))(test))


def predictions(seed):
    draw = np.random.default_rng(seed)
    probabilities = draw.dirichlet(np.full(4, 0.5), 200)
    return probabilities, np.array([draw.choice(4, p=row) for row in probabilities])


@seeded
def test_auc_with_ties(seed):
    probabilities, labels = predictions(seed)
    scores = probabilities[:, 0].round(1)
    assert auc(labels == 0, scores) == pytest.approx(reference.roc_auc_score(labels == 0, scores))


@seeded
def test_balanced_accuracy_and_entropy(seed):
    probabilities, labels = predictions(seed)
    predicted = probabilities.argmax(1)
    assert balanced_accuracy(labels, predicted) == pytest.approx(
        reference.balanced_accuracy_score(labels, predicted)
    )
    np.testing.assert_allclose(entropy(probabilities), stats.entropy(probabilities, axis=1))


@seeded
def test_calibration_error(seed):
    probabilities, labels = predictions(seed)
    confidence = probabilities.max(1)
    accuracy, mean = calibration_curve(probabilities.argmax(1) == labels, confidence, n_bins=15)
    sizes = np.histogram(confidence, 15, (0, 1))[0]
    assert Reliability.of(probabilities, labels).error == pytest.approx(
        abs(accuracy - mean) @ sizes[sizes > 0] / 200
    )


@seeded
def test_uncertainty_measures(seed):
    probabilities, labels = predictions(seed)
    wrong, nats = probabilities.argmax(1) != labels, entropy(probabilities)
    matrix, flagged = UncertaintyMatrix.of(~wrong, nats, 0.8), nats > 0.8
    assert list(matrix) == reference.confusion_matrix(wrong, flagged).ravel().tolist()
    assert matrix.uacc == pytest.approx(reference.accuracy_score(wrong, flagged))
    assert matrix.usen == pytest.approx(reference.recall_score(wrong, flagged))
    assert matrix.uspe == pytest.approx(reference.recall_score(~wrong, ~flagged))
    assert matrix.upre == pytest.approx(reference.precision_score(wrong, flagged))
    assert 0.83 <= UncertaintyMatrix.at_uspe(~wrong, nats, 0.83).uspe < 0.85


def test_repeating_the_images_of_a_lesion_does_not_narrow_the_interval():
    values = np.random.default_rng(0).random(100)
    once = bootstrap(np.mean, np.arange(100), values)
    thrice = bootstrap(np.mean, np.arange(100).repeat(3), values.repeat(3))
    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high))
    assert once.high - once.low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.15)


def test_what_cannot_be_measured_is_none():
    assert share(np.array([], dtype=bool)) is None
    assert bootstrap(auc, np.arange(3), np.ones(3, dtype=bool), np.ones(3)) is None
