"""One BCC probability from the image and the findings."""

import math

from pydantic import Field

from ml.schemas.assessment import Result
from ml.serving.bcc.scorer import FindingsScore


class Fusion(Result):
    """The findings' evidence updates the image's odds, so the result keeps the image's prevalence."""

    findings_weight: float = Field(
        ge=0, le=1, description="Under 1, since the image model has seen much of what the findings describe."
    )

    def fuse(self, image_probability: float, findings_score: FindingsScore | None) -> float:
        if findings_score is None:
            return image_probability
        for_bcc = image_probability * math.exp(self.findings_weight * findings_score.evidence)
        return for_bcc / (for_bcc + max(1 - image_probability, 0.0))
