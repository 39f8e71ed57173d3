"""Evolving the network that ships, on `train`, and calibrating it on `calibration`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from ml.serving.bcc.inputs import (
    CLINICAL_FIELDS,
    FINDING_FIELDS,
    field_of,
    finding_input,
    input_matrix,
    named_inputs,
)
from ml.serving.bcc.spec import BccSpec, CohortCounts, Recipe
from ml.tables.labelled import LabelledImage
from ml.training.bcc.cohorts import bcc_and_benign, is_bcc
from ml.training.bcc.graph import write_graph
from ml.training.bcc.masking import masked_copies
from ml.training.bcc.network import (
    forward,
    initial_weights,
    layers,
    merge_examples,
    penalised_loss,
    weight_count,
)
from ml.training.bcc.swarm import swarm
from ml.training.datasets import DataError
from ml.vocabulary import CLASSIC_BCC_SIGNS

MIN_ROWS_PER_COHORT = 20
MIN_ROWS_PER_INPUT = 10
DEFAULT_RECIPE = Recipe()


def fit_bcc_network(
    rows: Sequence[LabelledImage], graph: Path, *, seed: int = 0, recipe: Recipe = DEFAULT_RECIPE
) -> BccSpec:
    """Write the ONNX graph. Raises DataError, naming the cause, if the rows cannot support a network."""
    train, train_counts = _split(rows, "train")
    calibration, calibration_counts = _split(rows, "calibration")
    names = _usable_inputs(train)
    generator = torch.Generator().manual_seed(seed)
    weights = _evolve(train, names, recipe, generator)
    _calibrate(weights, *_masked(calibration, names, recipe, generator))
    write_graph(weights, graph)
    return BccSpec(
        inputs=names, recipe=recipe, seed=seed, train_rows=train_counts, calibration_rows=calibration_counts
    )


def _split(rows: Sequence[LabelledImage], split: str) -> tuple[list[LabelledImage], CohortCounts]:
    chosen = bcc_and_benign(row for row in rows if row.split == split)
    bcc = sum(map(is_bcc, chosen))
    counts = CohortCounts(bcc=bcc, benign=len(chosen) - bcc)
    if min(counts.bcc, counts.benign) < MIN_ROWS_PER_COHORT:
        raise DataError(
            f"The BCC network needs {MIN_ROWS_PER_COHORT} BCCs and {MIN_ROWS_PER_COHORT} benign lesions with "
            f"findings in the {split} split; there are {counts.bcc} and {counts.benign}."
        )
    return chosen, counts


def _usable_inputs(train: Sequence[LabelledImage]) -> tuple[str, ...]:
    """Inputs seen often enough to learn from, of fields that both cohorts record."""
    bcc, benign = (
        Counter(name for row in train if is_bcc(row) == cohort for name in named_inputs(row.presentation))
        for cohort in (True, False)
    )
    seen = bcc + benign
    fields = [
        field
        for field in CLINICAL_FIELDS
        if all(
            any(field_of(name) == field and count >= MIN_ROWS_PER_INPUT for name, count in cohort.items())
            for cohort in (bcc, benign)
        )
    ]
    clinical = [
        name for name in sorted(seen) if field_of(name) in fields and seen[name] >= MIN_ROWS_PER_INPUT
    ]
    findings = [
        finding_input(field, present)
        for field in FINDING_FIELDS
        for present in (True, False)
        if min(seen[finding_input(field, True)], seen[finding_input(field, present)]) >= MIN_ROWS_PER_INPUT
    ]
    if not findings:
        raise DataError(f"No finding is present in {MIN_ROWS_PER_INPUT} or more training lesions.")
    return (*findings, *clinical)


def _tensors(rows: Sequence[LabelledImage], names: Sequence[str]) -> tuple[Tensor, Tensor]:
    inputs = input_matrix((named_inputs(row.presentation) for row in rows), names)
    return torch.from_numpy(inputs), torch.tensor([is_bcc(row) for row in rows])


def _masked(
    rows: Sequence[LabelledImage], names: Sequence[str], recipe: Recipe, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    inputs, labels = _tensors(rows, names)
    copies = masked_copies(inputs, names, labels, recipe.masked_copies, generator)
    return copies, labels.repeat(recipe.masked_copies)


def _evolve(
    train: Sequence[LabelledImage], names: Sequence[str], recipe: Recipe, generator: torch.Generator
) -> Tensor:
    inputs, labels = _masked(train, names, recipe, generator)
    # On centred inputs a particle can move one weight without having to move the bias to match.
    centre = inputs.mean(0)
    examples = merge_examples(inputs - centre, labels, torch.ones(len(labels)))
    weights = swarm(
        penalised_loss(examples, recipe.weight_decay),
        initial_weights((recipe.particles,), len(names), generator),
        recipe.epochs,
        generator,
        _monotone_bounds(train, names),
    )[0]
    evolved = layers(weights)
    evolved.hidden_bias.sub_(evolved.hidden @ centre)
    return weights


def _monotone_bounds(train: Sequence[LabelledImage], names: Sequence[str]) -> tuple[Tensor, Tensor]:
    """Fix the weights' signs so that a finding pushes the same way whatever else is entered."""
    inputs, labels = _tensors(train, names)
    excess_in_bcc = dict(zip(names, inputs[labels].mean(0) - inputs[~labels].mean(0), strict=True))
    signs = torch.zeros(weight_count(len(names)))
    layers(signs).output.fill_(1)
    for column, name in enumerate(names):
        field = field_of(name)
        if field in FINDING_FIELDS:
            present = finding_input(field, True)
            favours_bcc = field in CLASSIC_BCC_SIGNS or bool(excess_in_bcc[present] > 0)
            layers(signs).hidden[:, column] = 1 if favours_bcc == (name == present) else -1
    return torch.where(signs > 0, 0, -torch.inf), torch.where(signs < 0, 0, torch.inf)


def _calibrate(weights: Tensor, inputs: Tensor, labels: Tensor) -> None:
    """Platt scaling, folded into the output layer."""
    platt = LogisticRegression().fit(forward(weights, inputs).unsqueeze(1).numpy(), labels.numpy())
    slope, intercept = platt.coef_.item(), platt.intercept_.item()
    if slope <= 0:
        raise DataError("The findings do not tell BCC from benign lesions in the calibration split.")
    layers(weights).output.mul_(slope)
    layers(weights).output_bias.mul_(slope).add_(intercept)
