import numpy as np
import pytest

pytest.importorskip("scipy")

from ml.training.calibrate import (
    MISSED_SHARE,
    Scored,
    choose_thresholds,
    conformal_threshold,
    fit_for_probabilities,
)


def scored(labels, seed=0):
    draw = np.random.default_rng(seed)
    risk = np.where(labels < 4, draw.beta(0.7, 1, len(labels)), draw.beta(0.4, 8, len(labels)))
    return Scored(
        risk,
        risk * np.where(labels == 0, 0.9, 0.1),
        draw.random(len(labels)),
        labels,
        np.full(len(labels), "a"),
    )


def thresholds_for(labels):
    return choose_thresholds(
        everything=scored(labels), cancers=scored(labels[labels < 4]), views_of_each_cancer=1
    )


def test_the_conformal_threshold_keeps_its_promise_on_small_samples():
    samples = np.random.default_rng(0).random((4000, 20))
    below = [new < conformal_threshold(np.array(known), 0.1) for new, *known in samples]
    assert np.mean(below) == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("label", [0, 1])
def test_thresholds_miss_few_new_cancers(label):
    thresholds = thresholds_for(np.repeat([0, 1, 4], 5000))
    new = scored(np.full(20_000, label), seed=1)
    cleared = (new.cancer_risk < thresholds.benign_cancer_risk) & (
        new.melanoma_risk < thresholds.benign_melanoma_risk
    )
    assert 0 < cleared.mean() < 1.3 * MISSED_SHARE


def test_the_worst_source_sets_the_threshold():
    labels = np.repeat([0, 1], [2400, 600])
    cancers = scored(labels)
    cancers.sources[:300] = "b"
    cancers.cancer_risk[:300] /= 10
    limit = choose_thresholds(everything=cancers, cancers=cancers, views_of_each_cancer=1).benign_cancer_risk
    assert (cancers.cancer_risk[:300] < limit).mean() <= MISSED_SHARE


@pytest.mark.parametrize(("named", "fitted"), [(30, 30), (10, 30)])
def test_a_source_of_unnamed_benign_lesions_shapes_the_probabilities_only_if_it_must(named, fitted):
    melanoma, benign = np.eye(8, dtype=bool)[0], np.arange(8) >= 4
    labels = np.array([melanoma] * (named + 10) + [benign] * 10)
    assert fit_for_probabilities(labels, np.repeat(["a", "b"], [named, 20])).sum() == fitted


def test_too_few_melanomas_clear_nothing():
    assert thresholds_for(np.repeat([0, 1, 4], [30, 500, 500])).benign_melanoma_risk == 0
