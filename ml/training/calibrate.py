"""Choosing temperature, limits and thresholds on the calibration split, through the served graphs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from tqdm import tqdm

from ml.schemas.assessment import ImageResult
from ml.schemas.thresholds import Thresholds
from ml.serving.emcd import Calibration, EncoderCalibration, Floats, Scaling, pool, summarise
from ml.serving.image_model import dermoscopy_logit
from ml.serving.network import ImageNetwork, Output
from ml.serving.orientation import standard_way_round
from ml.tables.labelled import LabelledImage
from ml.training.datasets import MIN_CLASSED_SHARE, DataError, labels_of, photo_of, possible_classes_of
from ml.vocabulary import CANCER_COLUMNS, CANCERS, DIAGNOSES, Diagnosis

COVERAGE = 0.9
# An easy class reaches its coverage at a high threshold, but one chance in ten is not ruled out.
NEVER_RULED_OUT_FROM = 0.1
# Half of the 2% aimed at, as a margin for new lesions and other centres.
MISSED_SHARE = 0.01
# The threshold on melanoma's own probability would, alone, miss this share.
MELANOMA_GUARD_SHARE = 0.02
MAX_BENIGN_CANCER_RISK = 0.05
# "Suspicious" starts as high in this range as it can with so many of each source between the thresholds.
SUSPICIOUS_RANGE, BETWEEN_SHARE = (0.2, 0.5), 0.27
HIGH_ENTROPY_SHARE = 0.02
UNFAMILIAR_SHARE = 0.005
# A photo is taken for dermoscopy from even odds, or lower if that would refuse more real images than this.
NOT_DERMOSCOPY_SHARE = 0.002
OFFSET_PULL = 2.0
PASSES_FOR_FITTING = 2
TURNED_BELOW = 0.25

Labels = NDArray[np.bool_]  # [images, classes]: which classes each lesion may be


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration
    thresholds: Thresholds
    results: list[ImageResult]


def calibrate(
    networks: Sequence[ImageNetwork],
    rows: Sequence[LabelledImage],
    class_counts: tuple[int, ...],
    *,
    min_dermoscopy_logit: float | None = None,
) -> Calibrated:
    """Encoders that are kept keep their `min_dermoscopy_logit`, or one stray photo would undo that check."""

    def run(view: NDArray[np.uint8]) -> list[Output]:
        return [network.run(view) for network in networks]

    labels = labels_of(rows)
    outputs = [run(standard_way_round(photo_of(row).view)) for row in tqdm(rows, "Calibrating")]
    sources = np.array([row.source for row in rows])
    calibration = _fit_calibration(
        outputs, possible_classes_of(rows), sources, class_counts, min_dermoscopy_logit
    )
    results = [summarise(output, calibration) for output in outputs]
    # The few lowest-scoring cancers set the thresholds, more steadily when seen four ways round.
    turned, turned_rows = [], []
    for index in np.flatnonzero(np.isin(labels, CANCER_COLUMNS)).tolist():
        four = [results[index]] * 4
        if results[index].cancer_risk < TURNED_BELOW:
            view = standard_way_round(photo_of(rows[index]).view)
            four[1:] = (summarise(run(np.rot90(view, turns).copy()), calibration) for turns in (1, 2, 3))
        turned += four
        turned_rows += [index] * 4
    thresholds = choose_thresholds(
        everything=Scored.of(results, labels, sources),
        cancers=Scored.of(turned, labels[turned_rows], sources[turned_rows]),
        views_of_each_cancer=4,
    )
    return Calibrated(calibration, thresholds, results)


def _fit_calibration(
    outputs: list[list[Output]],
    labels: Labels,
    sources: NDArray[np.str_],
    class_counts: tuple[int, ...],
    min_logit: float | None,
) -> Calibration:
    """`outputs` holds, for each image, every encoder's."""
    dermoscopy_logits = np.array([dermoscopy_logit(output) for output in outputs])
    if min_logit is None:
        min_logit = min(0.0, float(np.quantile(dermoscopy_logits, NOT_DERMOSCOPY_SHARE)))
    if not (is_dermoscopy := dermoscopy_logits >= min_logit).any():
        raise DataError("None of the calibration images looks dermoscopic to the model.")

    fitting = fit_for_probabilities(labels, sources)
    scalings, answers, limits = [], [], []
    for of_encoder in zip(*outputs, strict=True):
        logits = np.stack([output.logits for output in of_encoder])
        scalings.append(_fit_scaling(logits[fitting, :, :PASSES_FOR_FITTING], labels[fitting], class_counts))
        answers.append(np.stack([scalings[-1].probabilities(image).mean((0, 1)) for image in logits]))
        distances = np.stack([output.distances for output in of_encoder])[is_dermoscopy]
        limits.append(np.quantile(distances, 1 - UNFAMILIAR_SHARE, axis=0).tolist())
    weight = _fit_weight([answer[fitting] for answer in answers], labels[fitting])
    pooled = pool(answers, [weight] * len(answers))
    return Calibration(
        encoders=tuple(
            EncoderCalibration(scaling=scaling, weight=weight, distance_limits=limit)
            for scaling, limit in zip(scalings, limits, strict=True)
        ),
        coverage=COVERAGE,
        rule_out_below={
            cancer: min(
                conformal_threshold(pooled[labels[:, cancer.column], cancer.column], 1 - COVERAGE),
                NEVER_RULED_OUT_FROM,
            )
            for cancer in CANCERS
        },
        min_dermoscopy_logit=min_logit,
    )


def fit_for_probabilities(labels: Labels, sources: NDArray[np.str_]) -> NDArray[np.bool_]:
    """The images of sources that name their lesions' classes, unless those are the minority.

    Where one clinic gave the cancers and another the "benign", likelihood would reward telling them apart.
    """
    is_named = labels.sum(1) == 1
    naming = [name for name in set(sources) if is_named[sources == name].mean() >= MIN_CLASSED_SHARE]
    chosen = np.isin(sources, naming)
    return chosen if chosen.mean() >= 0.5 else np.ones_like(chosen)


def _surprise(probabilities: Floats, labels: Labels) -> float:
    """The negative log-likelihood of the labels."""
    return float(-np.log((probabilities * labels).sum(1) + 1e-12).sum())


def _fit_weight(answers: list[Floats], labels: Labels) -> float:
    """The same for each. Likelihood would favour the quick encoder, and so keep its floor under the risk."""

    def loss(weight: float) -> float:
        return _surprise(pool(answers, [weight] * len(answers)), labels)

    return float(minimize_scalar(loss, bounds=(1 / len(answers), 1), method="bounded").x)


def _fit_scaling(logits: NDArray[np.float32], labels: Labels, class_counts: tuple[int, ...]) -> Scaling:
    # Training drew classes by the square root of their frequency; these offsets would undo that.
    expected_offsets = np.log1p(class_counts) / 2
    expected_offsets -= expected_offsets.mean()

    def scaling(parameters: Floats) -> Scaling:
        # In units that give each parameter a like effect on the loss.
        sharpness, tail, *offsets = parameters.tolist()
        return Scaling(temperature=1 / sharpness, tail_weight=tail / 50, class_offsets=tuple(offsets))

    def loss(parameters: Floats) -> float:
        pull = OFFSET_PULL * float(np.square(parameters[2:] - expected_offsets).sum())
        return pull + _surprise(scaling(parameters).probabilities(logits).mean((1, 2)), labels)

    bounds = [(0.1, 4.0), (0.0, 4.0)] + [(-10.0, 10.0)] * len(DIAGNOSES)
    return scaling(
        minimize(loss, np.r_[1, 0, expected_offsets], method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    )


def conformal_threshold(scores: Floats, share: float) -> float:
    """A new score falls below this with probability at most `share`. Zero if there are too few to tell."""
    rank = math.floor(round(share * (len(scores) + 1), 9))
    return float(np.sort(scores)[rank - 1]) if rank else 0.0


@dataclass(frozen=True)
class Scored:
    cancer_risk: Floats
    melanoma_risk: Floats
    entropy: Floats
    labels: NDArray[np.int64]
    sources: NDArray[np.str_]

    @classmethod
    def of(cls, results: list[ImageResult], labels: NDArray[np.int64], sources: NDArray[np.str_]) -> "Scored":
        return cls(
            *np.array([result.scores for result in results]).reshape(-1, 3).T, labels=labels, sources=sources
        )  # type: ignore[misc]


def choose_thresholds(*, everything: Scored, cancers: Scored, views_of_each_cancer: int) -> Thresholds:
    """Melanomas count apart from the other cancers, as easy BCCs would hide them in a pooled share."""

    def missing(share: float, scores: Floats) -> float:
        enough = len(scores) / views_of_each_cancer * MELANOMA_GUARD_SHARE >= 1
        return conformal_threshold(scores, share) if enough else 0.0

    is_melanoma = cancers.labels == Diagnosis.MEL.column
    of_melanomas, of_others = (
        missing(MISSED_SHARE, cancers.cancer_risk[rows]) for rows in (is_melanoma, ~is_melanoma)
    )
    # A source with too few cancers to set a threshold still counts in the two above.
    by_source = (
        missing(MISSED_SHARE, cancers.cancer_risk[(cancers.sources == source) & rows])
        for source in set(cancers.sources)
        for rows in (is_melanoma, True)
    )
    benign = min(MAX_BENIGN_CANCER_RISK, of_melanomas, of_others, *filter(None, by_source))
    melanoma = min(benign, missing(MELANOMA_GUARD_SHARE, cancers.melanoma_risk[is_melanoma]))

    cleared = (everything.cancer_risk < benign) & (everything.melanoma_risk < melanoma)
    not_cleared = np.where(cleared, 1.0, everything.cancer_risk)
    suspicious = min(
        np.quantile(not_cleared[everything.sources == source], BETWEEN_SHARE)
        for source in set(everything.sources)
    )
    return Thresholds(
        benign_cancer_risk=_round_down(benign),
        benign_melanoma_risk=_round_down(melanoma),
        suspicious_cancer_risk=round(float(np.clip(suspicious, *SUSPICIOUS_RANGE)), 2),
        max_entropy=round(max(float(np.quantile(everything.entropy, 1 - HIGH_ENTROPY_SHARE)), 0.01), 2),
    )


def _round_down(threshold: float) -> float:
    return math.floor(threshold * 10_000) / 10_000
