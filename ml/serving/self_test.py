"""A known input and its known results, to prove that this processor computes the bundle correctly."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ml.photos.views import VIEW_SIDE
from ml.schemas.assessment import Result
from ml.schemas.presentation import Presentation
from ml.serving.bcc.scorer import BccScorer
from ml.serving.network import ImageNetwork
from ml.vocabulary import CLASSIC_BCC_SIGNS

# Processors round differently, and int8 steps magnify that a little. Overflow moves results far more.
LOGIT_TOLERANCE = 0.25
DISTANCE_TOLERANCE = 0.1
FINDINGS_TOLERANCE = 1e-3


def known_picture() -> NDArray[np.uint8]:
    """A brown patch on pink, with grain. Integer arithmetic makes it the same everywhere, for good."""
    y, x = np.mgrid[:VIEW_SIDE, :VIEW_SIDE]
    depth = (90 - ((x - 100) ** 2 + (y - 120) ** 2) // 50).clip(0, 70)
    grain = (x * x * 7 + y * y * 13 + x * y * 3) // 16 % 23
    card: NDArray[np.uint8] = (np.array([220, 165, 155]) - (depth + grain)[..., None]).astype(np.uint8)
    return card


class SelfTest(Result):
    logits: list[float]  # each encoder's in turn, as are the distances
    distances: list[float]
    findings: float

    @classmethod
    def run(cls, networks: Sequence[ImageNetwork], scorer: BccScorer) -> Self:
        outputs = [network.run(known_picture()) for network in networks]
        findings = scorer.score(Presentation(findings=dict.fromkeys(CLASSIC_BCC_SIGNS, False)))
        return cls(
            logits=np.concatenate([output.logits.mean((0, 1)) for output in outputs]).tolist(),
            distances=np.concatenate([output.distances for output in outputs]).tolist(),
            findings=findings.probability if findings else 0,
        )

    def agrees_with(self, other: Self) -> bool:
        return (
            np.allclose(other.logits, self.logits, rtol=0, atol=LOGIT_TOLERANCE)
            and np.allclose(other.distances, self.distances, rtol=DISTANCE_TOLERANCE)
            and abs(other.findings - self.findings) <= FINDINGS_TOLERANCE
        )
