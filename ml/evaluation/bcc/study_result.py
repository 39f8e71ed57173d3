"""The result of repeating the BCC paper's Table 3, with the paper's own figures."""

from pydantic import Field

from ml.schemas.assessment import Result
from ml.serving.bcc.spec import CohortCounts

METHOD_LABELS = {
    "bp": "BP",
    "eanne": "EANNE",
    "ga": "EANN-GA",
    "pso": "EANN-PSO",
    "logistic": "Logistic regression",
}

# For each combination, its feature groups (the paper's Table 2) and its AUCs by BP, EANNE, GA and PSO.
PAPER_TABLE = {
    1: (("profile",), (0.612, 0.613, 0.604, 0.607)),
    2: (("exam",), (0.670, 0.704, 0.739, 0.746)),
    3: (("common",), (0.667, 0.823, 0.812, 0.818)),
    4: (("specific",), (0.841, 0.774, 0.799, 0.712)),
    5: (("profile", "exam"), (0.632, 0.794, 0.815, 0.837)),
    6: (("profile", "common"), (0.830, 0.924, 0.909, 0.928)),
    7: (("profile", "specific"), (0.809, 0.890, 0.879, 0.894)),
    8: (("exam", "common"), (0.822, 0.927, 0.928, 0.941)),
    9: (("exam", "specific"), (0.830, 0.909, 0.910, 0.941)),
    10: (("common", "specific"), (0.710, 0.853, 0.888, 0.937)),
    11: (("profile", "exam", "common"), (0.828, 0.934, 0.918, 0.950)),
    12: (("profile", "exam", "specific"), (0.842, 0.913, 0.901, 0.942)),
    13: (("profile", "common", "specific"), (0.890, 0.970, 0.946, 0.974)),
    14: (("exam", "common", "specific"), (0.904, 0.973, 0.954, 0.977)),
    15: (("profile", "exam", "common", "specific"), (0.897, 0.972, 0.948, 0.981)),
}


class StudyRecipe(Result):
    folds: int = 10
    repeats: int = 5
    weight_decay: float = 3e-4
    population: int = Field(20, description="Of the GA and the swarm.")
    epochs: int = Field(500, description="Of the GA and the swarm.")
    bp_epochs: int = 400
    members: int = Field(5, description="Of the ensemble.")
    ensemble_rounds: int = 10
    epochs_per_round: int = 30


class StudyRow(Result):
    combination: int | None = Field(description="The paper's number; null for the row with extra findings.")
    groups: tuple[str, ...]
    features: tuple[str, ...]
    auc: dict[str, float] = Field(description="By method, the mean over all held-out folds.")
    auc_sd: dict[str, float] = Field(description="By method, the standard deviation between folds.")
    paper_auc: dict[str, float] = Field(description="By method, on the paper's private lesions.")


class StudyTable(Result):
    lesions: CohortCounts
    rows: list[StudyRow]


class Study(Result):
    recipe: StudyRecipe
    seed: int
    findings: StudyTable
    pad_ufes: StudyTable | None
