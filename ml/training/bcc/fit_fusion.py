"""Choosing how far findings may move the image's BCC probability."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from ml.serving.bcc.fusion import Fusion
from ml.serving.bcc.scorer import FindingsScore
from ml.training.datasets import DataError

MIN_ROWS_PER_CLASS = 10


def fit_fusion(
    image_probabilities: ArrayLike, findings_scores: Sequence[FindingsScore | None], is_bcc: ArrayLike
) -> Fusion:
    """Fit on lesions that neither model was trained on. Those without a findings score are left out."""
    scored = np.array([score is not None for score in findings_scores], dtype=bool)
    labels = np.asarray(is_bcc, dtype=bool)[scored]
    if min(labels.sum(), (~labels).sum()) < MIN_ROWS_PER_CLASS:
        raise DataError(
            f"Fusion needs {MIN_ROWS_PER_CLASS} BCCs and {MIN_ROWS_PER_CLASS} other lesions with findings; "
            f"there are {labels.sum()} and {(~labels).sum()}."
        )
    image = logit(np.asarray(image_probabilities, dtype=float)[scored].clip(1e-6, 1 - 1e-6))
    evidence = [score.evidence for score in findings_scores if score is not None]
    image_slope, findings_slope = LogisticRegression().fit(np.c_[image, evidence], labels).coef_[0]
    # Only the ratio decides the ranking. The intercept reflects this sample's prevalence, so is dropped.
    if findings_slope <= 0:
        return Fusion(findings_weight=0)
    return Fusion(findings_weight=findings_slope / max(image_slope, findings_slope))
