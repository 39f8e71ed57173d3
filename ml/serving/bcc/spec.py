"""What a bundle records about its BCC network."""

from pydantic import Field

from ml.schemas.assessment import Result
from ml.serving.bcc.inputs import CLINICAL_FIELDS, FINDING_FIELDS, field_of

GRAPH_INPUT, GRAPH_OUTPUT = "inputs", "log_odds"


class Recipe(Result):
    particles: int = 30
    epochs: int = 4000
    weight_decay: float = 3e-5
    masked_copies: int = Field(16, description="Copies of each lesion, with different fields hidden.")


class CohortCounts(Result):
    bcc: int
    benign: int


class BccSpec(Result):
    inputs: tuple[str, ...] = Field(description="The graph's inputs in order, each as field=value.")
    recipe: Recipe
    seed: int
    train_rows: CohortCounts
    calibration_rows: CohortCounts

    @property
    def unused_fields(self) -> tuple[str, ...]:
        """Fields that the training table lacked, and findings declared since."""
        used = {field_of(name) for name in self.inputs}
        return tuple(field for field in CLINICAL_FIELDS + FINDING_FIELDS if field not in used)
