"""The result for one file of many, as a line of JSON or a row of a table."""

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
        if (assessment := self.assessment) is None:
            return {"file": self.file, "error": self.error}
        bcc, image = assessment.bcc, assessment.image
        scores = {"bcc_findings": bcc.findings, "bcc_image": bcc.image, "bcc_fused": bcc.fused}
        if image:
            scores |= {diagnosis.value: probability for diagnosis, probability in image.probabilities.items()}
            scores |= {"cancer_risk": image.cancer_risk, "entropy": image.entropy}
        return {
            "file": self.file,
            "outcome": assessment.outcome.value,
            "refer_to_expert": str(assessment.refer_to_expert).lower(),
            "reasons": " ".join(reason.code for reason in assessment.reasons),
            "summary": assessment.summary,
            "model_version": assessment.model_version,
            **{name: round(score, 6) for name, score in scores.items() if score is not None},
        }
