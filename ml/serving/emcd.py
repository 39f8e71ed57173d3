"""From the heads' raw output to calibrated probabilities and their uncertainty."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ml.schemas.assessment import ImageResult, Result
from ml.serving.network import Output
from ml.vocabulary import CANCER_COLUMNS, DIAGNOSES

Floats = NDArray[np.float64]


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


class Calibration(Result):
    """Fitted on the calibration split, through the served graphs."""

    scaling: Scaling
    coverage: float = Field(description="How often the true class should be in `cannot_rule_out`.")
    rule_out_below: tuple[float, ...] = Field(description="For each class, its conformal threshold.")
    distance_limits: tuple[float, ...]
    min_dermoscopy_logit: float


def _totals(odds: Floats) -> Floats:
    return odds @ np.ones((odds.shape[-1], 1))  # far quicker than `sum` over so short an axis


def entropy(probabilities: Floats) -> Floats:
    """In nats, over the last axis."""
    nats: Floats = -(probabilities * np.log(np.maximum(probabilities, 1e-300))).sum(-1)
    return nats


def summarise(output: Output, calibration: Calibration) -> ImageResult:
    members = calibration.scaling.probabilities(output.logits).mean(1)
    mean = members.mean(0)
    total, ambiguity = float(entropy(mean)), float(entropy(members).mean())
    ranked = np.argsort(-mean).tolist()
    return ImageResult(
        probabilities=dict(zip(DIAGNOSES, mean.tolist(), strict=True)),
        cancer_risk=min(mean[CANCER_COLUMNS].sum(), 1.0),
        entropy=total,
        disagreement=max(total - ambiguity, 0.0),
        ambiguity=ambiguity,
        member_cancer_risks=members[:, CANCER_COLUMNS].sum(1).round(4).tolist(),
        cannot_rule_out=[
            DIAGNOSES[column]
            for column in ranked
            if column == ranked[0] or mean[column] >= calibration.rule_out_below[column]
        ],
        unfamiliarity=(output.distances / calibration.distance_limits).max(),
    )
