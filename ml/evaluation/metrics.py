"""Metrics, and their intervals."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest, rankdata

from ml.serving.emcd import Floats
from ml.serving.figures import Estimate, Share

Flags = NDArray[np.bool_]
CALIBRATION_BINS = 15
RESAMPLES = 500


def share(flags: Flags) -> Share | None:
    """With Wilson's interval."""
    if not len(flags):
        return None
    count = int(flags.sum())
    low, high = binomtest(count, len(flags)).proportion_ci(method="wilson")
    return Share(value=count / len(flags), low=low, high=high, count=count, of=len(flags))


def bootstrap(metric: Callable[..., float], lesions: NDArray[Any], *columns: NDArray[Any]) -> Estimate | None:
    """Resamples whole lesions, since images of one lesion succeed or fail together."""
    if not len(lesions) or np.isnan(value := metric(*columns)):
        return None
    names, lesion_of_row = np.unique(lesions, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    samples = (np.repeat(np.arange(len(lesions)), draw[lesion_of_row]) for draw in draws)
    low, high = np.nanquantile(
        [metric(*(column[rows] for column in columns)) for rows in samples], [0.025, 0.975]
    )
    return Estimate(value=value, low=low, high=high)


def auc(positive: Flags, scores: Floats) -> float:
    """NaN unless both kinds are present."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if not positives or not negatives:
        return np.nan
    return float((rankdata(scores)[positive].mean() - (positives + 1) / 2) / negatives)


def auc_within(groups: NDArray[Any], positive: Flags, scores: Floats) -> float:
    """The AUC over only those pairs that share a group. NaN if there are none."""
    members = [groups == group for group in np.unique(groups)]
    pairs = np.array([positive[rows].sum() * (~positive[rows]).sum() for rows in members])
    aucs = np.nan_to_num([auc(positive[rows], scores[rows]) for rows in members])
    return float(aucs @ pairs / pairs.sum()) if pairs.any() else np.nan


def balanced_accuracy(labels: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
    return float(np.mean([(predicted[labels == label] == label).mean() for label in np.unique(labels)]))


class Reliability(NamedTuple):
    """For each bin of confidence that holds a prediction."""

    confidence: Floats
    accuracy: Floats
    predictions: NDArray[np.intp]

    @classmethod
    def of(cls, probabilities: Floats, labels: NDArray[np.int64]) -> "Reliability":
        confidence, correct = probabilities.max(1), probabilities.argmax(1) == labels
        _, bins, sizes = np.unique(
            np.ceil(confidence * CALIBRATION_BINS), return_inverse=True, return_counts=True
        )
        return cls(np.bincount(bins, confidence) / sizes, np.bincount(bins, correct) / sizes, sizes)

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(abs(self.accuracy - self.confidence), weights=self.predictions))


class UncertaintyMatrix(NamedTuple):
    """The EMCD paper's confusion matrix of being right against being sure."""

    true_certain: int
    false_uncertain: int
    false_certain: int
    true_uncertain: int

    @classmethod
    def of(cls, correct: Flags, entropy: Floats, threshold: float) -> "UncertaintyMatrix":
        return cls(*np.bincount(2 * ~correct + (entropy > threshold), minlength=4).tolist())

    @classmethod
    def at_uspe(cls, correct: Flags, entropy: Floats, uspe: float) -> "UncertaintyMatrix":
        """At the lowest threshold that leaves `uspe` of the correct answers certain."""
        threshold = np.quantile(entropy[correct], uspe, method="inverted_cdf") if correct.any() else 0
        return cls.of(correct, entropy, float(threshold))

    @property
    def uacc(self) -> float:
        return (self.true_certain + self.true_uncertain) / sum(self)

    @property
    def usen(self) -> float:
        return self.true_uncertain / max(self.true_uncertain + self.false_certain, 1)

    @property
    def uspe(self) -> float:
        return self.true_certain / max(self.true_certain + self.false_uncertain, 1)

    @property
    def upre(self) -> float:
        return self.true_uncertain / max(self.true_uncertain + self.false_uncertain, 1)
