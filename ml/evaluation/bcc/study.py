"""The BCC paper's Table 3 on our data: every method on every feature combination, on the same folds."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from tqdm import tqdm

from ml.evaluation.bcc.folds import fold_aucs, held_out_masks
from ml.evaluation.bcc.methods import METHODS
from ml.evaluation.bcc.pad_ufes import read_pad_ufes
from ml.evaluation.bcc.study_features import StudyLesion, feature_matrix
from ml.evaluation.bcc.study_result import PAPER_TABLE, Study, StudyRecipe, StudyRow, StudyTable
from ml.serving.bcc.spec import CohortCounts
from ml.tables.labelled import LabelledImage
from ml.training.bcc.cohorts import bcc_and_benign, is_bcc
from ml.training.bcc.network import forward, merge_examples
from ml.training.datasets import DataError

ALL_GROUPS = ("profile", "exam", "common", "specific", "extra")
PAD_UFES_COMBINATIONS = (1, 2, 5)
DEFAULT_RECIPE = StudyRecipe()


def run_study(
    rows: Sequence[LabelledImage],
    *,
    pad_ufes: Path | None,
    seed: int = 0,
    recipe: StudyRecipe = DEFAULT_RECIPE,
) -> Study:
    """Cross-validates over the rows of every split. `pad_ufes` is that data set's metadata.csv.

    Raises DataError, naming the cause, if there are too few lesions.
    """
    lesions = [StudyLesion(row.presentation, is_bcc(row), row.lesion_group) for row in bcc_and_benign(rows)]
    sized = _table(read_pad_ufes(pad_ufes), PAD_UFES_COMBINATIONS, recipe, seed) if pad_ufes else None
    findings = _table(lesions, [*PAPER_TABLE, None], recipe, seed)
    return Study(recipe=recipe, seed=seed, findings=findings, pad_ufes=sized)


def _table(
    lesions: Sequence[StudyLesion], combinations: Iterable[int | None], recipe: StudyRecipe, seed: int
) -> StudyTable:
    labels = torch.tensor([lesion.is_bcc for lesion in lesions], dtype=torch.bool)
    held_out = _folds(lesions, labels, recipe, seed)
    rows = []
    for combination in tqdm(combinations, desc="BCC study", unit="row", disable=None):
        groups, paper = PAPER_TABLE[combination] if combination else (ALL_GROUPS, ())
        names, inputs = feature_matrix(lesions, groups)
        if not names:
            continue
        scores = _scores(inputs, labels, held_out, recipe, seed)
        aucs = {method: fold_aucs(score, labels, held_out) for method, score in scores.items()}
        rows.append(
            StudyRow(
                combination=combination,
                groups=groups,
                features=tuple(names),
                auc={method: values.mean().item() for method, values in aucs.items()},
                auc_sd={method: values.std().item() for method, values in aucs.items()},
                paper_auc=dict(zip(METHODS, paper, strict=False)),
            )
        )
    return StudyTable(lesions=CohortCounts(bcc=int(labels.sum()), benign=int((~labels).sum())), rows=rows)


def _folds(lesions: Sequence[StudyLesion], labels: Tensor, recipe: StudyRecipe, seed: int) -> Tensor:
    bcc, benign = (len({one.group for one in lesions if one.is_bcc == cohort}) for cohort in (True, False))
    if min(bcc, benign) >= recipe.folds:
        groups = [lesion.group for lesion in lesions]
        held_out = held_out_masks(labels, groups, recipe.folds, recipe.repeats, seed)
        if all((held_out & cohort).any(-1).all() for cohort in (labels, ~labels)):
            return held_out
    raise DataError(
        f"The BCC study needs a BCC and a benign lesion in each of {recipe.folds} folds; "
        f"{bcc} and {benign} independent ones are too few."
    )


def _scores(
    inputs: Tensor, labels: Tensor, held_out: Tensor, recipe: StudyRecipe, seed: int
) -> dict[str, Tensor]:
    """By method, each fold's scores for all lesions: (fold, lesion)."""
    examples = merge_examples(inputs, labels, (~held_out).float())
    scores = {}
    for method, train in METHODS.items():
        weights = train(examples, recipe, torch.Generator().manual_seed(seed))
        scores[method] = forward(weights, examples.inputs).mean(-2)
    models = (LogisticRegression().fit(inputs[fold].numpy(), labels[fold].numpy()) for fold in ~held_out)
    scores["logistic"] = torch.tensor(
        np.array([model.decision_function(examples.inputs) for model in models])
    )
    # Scoring equal rows once keeps their ties exact.
    return {method: score[:, examples.lesion_rows] for method, score in scores.items()}
