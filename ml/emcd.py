"""From the heads' raw output to calibrated probabilities and their uncertainty."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ml.assessment import ImageResult, Result
from ml.network import Output
from ml.vocabulary import CANCER_COLUMNS, DIAGNOSES

Floats = NDArray[np.float64]


class Calibration(Result):
    """Fitted on the calibration split, through the served graphs."""

    temperature: float = Field(gt=0)
    class_offsets: tuple[float, ...] = Field(description="Added to the logits: restores natural prevalence.")
    coverage: float = Field(description="How often the true class should be in `cannot_rule_out`.")
    rule_out_below: tuple[float, ...] = Field(description="For each class, its conformal threshold.")
    distance_limits: tuple[float, ...]
    min_dermoscopy_logit: float


def pass_probabilities(logits: NDArray[np.float32], temperature: float, offsets: tuple[float, ...]) -> Floats:
    """[..., classes] in and out."""
    scaled = logits / np.float64(temperature) + offsets
    odds: Floats = np.exp(scaled - scaled.max())
    return odds / (odds @ np.ones(len(offsets)))[..., None]


def entropy(probabilities: Floats) -> Floats:
    """In nats, over the last axis."""
    nats: Floats = -(probabilities * np.log(np.maximum(probabilities, 1e-300))).sum(-1)
    return nats


def summarise(output: Output, calibration: Calibration) -> ImageResult:
    passes = pass_probabilities(output.logits, calibration.temperature, calibration.class_offsets)
    members = passes.mean(1)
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
