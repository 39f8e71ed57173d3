"""The task of the EMCD paper, "Confidence Aware Neural Networks for Skin Cancer Detection".

Is this anything but a nevus, and does the model know when it errs?
"""

from typing import NamedTuple

import numpy as np

from ml.evaluation.assessed import Assessed
from ml.evaluation.metrics import Flags, Reliability, UncertaintyMatrix, auc
from ml.serving.emcd import Floats, entropy
from ml.serving.figures import NevusTask
from ml.vocabulary import Diagnosis

PAPER_USPE = 0.83


class Answers(NamedTuple):
    probability: Floats  # of not being a nevus
    positive: Flags

    @classmethod
    def served(cls, assessed: Assessed) -> "Answers":
        nevus, classed = Diagnosis.NV.column, assessed.classed
        return cls(1 - classed.probabilities[:, nevus], classed.labels != nevus)

    @property
    def has_both_classes(self) -> bool:
        return 0 < int(self.positive.sum()) < len(self.positive)

    @property
    def both_probabilities(self) -> Floats:
        return np.stack([1 - self.probability, self.probability], axis=1)

    @property
    def correct(self) -> Flags:
        return np.asarray((self.probability > 0.5) == self.positive)

    @property
    def entropy(self) -> Floats:
        return entropy(self.both_probabilities)

    @property
    def reliability(self) -> Reliability:
        return Reliability.of(self.both_probabilities, self.positive.astype(np.int64))

    def uncertainty(self, threshold: float) -> UncertaintyMatrix:
        return UncertaintyMatrix.of(self.correct, self.entropy, threshold)

    def figures(self) -> NevusTask:
        return NevusTask(
            accuracy=self.correct.mean(),
            sensitivity=self.correct[self.positive].mean(),
            specificity=self.correct[~self.positive].mean(),
            auc=auc(self.positive, self.probability),
            calibration_error=self.reliability.error,
            usen_at_paper_uspe=UncertaintyMatrix.at_uspe(self.correct, self.entropy, PAPER_USPE).usen,
        )
