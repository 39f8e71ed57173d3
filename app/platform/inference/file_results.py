"""The result for one file of many, as a line of JSON or a row of a table."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from ml.schemas.assessment import Assessment
from ml.vocabulary import DIAGNOSES

COLUMNS = (
    *("file", "outcome", "refer_to_expert", "cancer_risk", "entropy"),
    *(diagnosis.value for diagnosis in DIAGNOSES),
    *("bcc_findings", "bcc_image", "bcc_fused", "reasons", "summary", "model_version", "error"),
)


class FileResult(BaseModel):
    """Has an assessment or an error."""

    file: str
    assessment: Assessment | None = None
    error: str | None = None

    def as_json(self) -> str:
        return self.model_dump_json(exclude={"error" if self.assessment else "assessment"})

    def as_row(self) -> dict[str, object]:
        return result_row(
            self.file, self.assessment.model_dump(mode="json") if self.assessment else None, self.error
        )


def result_row(file: str, assessment: Mapping[str, Any] | None, error: str | None) -> dict[str, object]:
    """`assessment` is as in JSON, whether fresh from the model or stored."""
    if assessment is None:
        return {"file": file, "error": error}
    scores = {f"bcc_{source}": assessment["bcc"][source] for source in ("findings", "image", "fused")}
    if image := assessment["image"]:
        scores |= image["probabilities"] | {
            "cancer_risk": assessment["cancer_risk"],
            "entropy": image["entropy"],
        }
    return {
        "file": file,
        **{name: assessment[name] for name in ("outcome", "summary", "model_version")},
        "refer_to_expert": str(assessment["refer_to_expert"]).lower(),
        "reasons": " ".join(reason["code"] for reason in assessment["reasons"]),
        **{name: round(score, 6) for name, score in scores.items() if score is not None},
    }
