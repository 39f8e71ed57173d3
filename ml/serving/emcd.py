"""Ensemble Monte Carlo Dropout: from the heads' output to calibrated probabilities and their uncertainty."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ml.schemas.assessment import ImageResult, Result
from ml.serving.network import Output
from ml.vocabulary import CANCER_COLUMNS, DIAGNOSES, Diagnosis

Floats = NDArray[np.float64]
# Listing a benign diagnosis protects nobody, so it must be a real possibility.
BENIGN_LISTED_FROM = 0.05


class Scaling(Result):
    """Turns log-probabilities l into calibrated logits: l / temperature + tail_weight * l^3 + offset."""

    temperature: float = Field(gt=0)
    tail_weight: float = Field(
        ge=0, description="Removes the floor that label smoothing leaves under every class."
    )
    class_offsets: tuple[float, ...] = Field(description="Restore the classes' natural frequencies.")

    def probabilities(self, logits: NDArray[np.float32]) -> Floats:
        """[..., classes] in and out."""
        logs = logits - np.log(_totals(np.exp(logits, dtype=np.float64)))
        odds = np.exp(logs * (1 / self.temperature + self.tail_weight * logs * logs) + self.class_offsets)
        return odds / _totals(odds)


class EncoderCalibration(Result):
    scaling: Scaling
    weight: float = Field(ge=0, description="Of its log-probabilities, when every encoder has answered.")
    distance_limits: tuple[float, ...]


class Calibration(Result):
    """Fitted on the calibration split, through the served graphs."""

    encoders: tuple[EncoderCalibration, ...] = Field(min_length=1, description="The quick one first.")
    coverage: float = Field(description="How often a cancer's class should be in `cannot_rule_out`.")
    rule_out_below: dict[Diagnosis, float] = Field(description="For each cancer, its conformal threshold.")
    min_dermoscopy_logit: float


def _totals(odds: Floats) -> Floats:
    return odds @ np.ones((odds.shape[-1], 1))  # far quicker than `sum` over so short an axis


def entropy(probabilities: Floats) -> Floats:
    """In nats, over the last axis."""
    nats: Floats = -(probabilities * np.log(np.maximum(probabilities, 1e-300))).sum(-1)
    return nats


def pool(answers: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """The weighted geometric mean of the encoders' probabilities, each [..., classes]."""
    if len(answers) == 1:
        return answers[0]
    odds = np.prod([answer**weight for answer, weight in zip(answers, weights, strict=True)], axis=0)
    return np.asarray(odds / _totals(odds))


def summarise(outputs: Sequence[Output], calibration: Calibration) -> ImageResult:
    """`outputs` is from the quick encoder alone, or from every encoder."""
    encoders = list(zip(outputs, calibration.encoders, strict=False))
    passes = [fitted.scaling.probabilities(output.logits) for output, fitted in encoders]
    members = [each.mean(1) for each in passes]
    answers = [each.mean(0) for each in members]
    pooled = pool(answers, [fitted.weight for _, fitted in encoders])
    probabilities = dict(zip(DIAGNOSES, pooled.tolist(), strict=True))
    total = float(entropy(pooled))
    # The mutual information over every encoder, head and dropout pass.
    spread = entropy(np.mean(answers, axis=0)) - np.mean([entropy(each).mean() for each in passes])
    disagreement = min(max(float(spread), 0.0), total)
    return ImageResult(
        probabilities=probabilities,
        cancer_risk=min(pooled[CANCER_COLUMNS].sum(), 1.0),
        entropy=total,
        disagreement=disagreement,
        ambiguity=total - disagreement,
        member_cancer_risks=np.concatenate(members)[:, CANCER_COLUMNS].sum(1).round(4).tolist(),
        cannot_rule_out=prediction_set(probabilities, calibration.rule_out_below),
        unfamiliarity=max((output.distances / fitted.distance_limits).max() for output, fitted in encoders),
    )


def prediction_set(
    probabilities: dict[Diagnosis, float], cut_offs: dict[Diagnosis, float]
) -> list[Diagnosis]:
    """The differential down to the last diagnosis that reaches its cut-off, leaving out no likelier one."""
    ranked = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    while len(ranked) > 1 and probabilities[ranked[-1]] < cut_offs.get(ranked[-1], BENIGN_LISTED_FROM):
        ranked.pop()
    return ranked
