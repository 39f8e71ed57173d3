"""The network: five sigmoid hidden units and a linear output, with its weights as one flat vector.

Every function takes any leading dimensions, so all folds and a whole population run in one call.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus

HIDDEN_UNITS = 5
INITIAL_RANGE = 0.1

# Weights (..., population, weight) to losses (..., population); lower is fitter.
Loss = Callable[[Tensor], Tensor]


class Layers(NamedTuple):
    """Views of the flat vector."""

    hidden: Tensor  # (..., unit, input)
    hidden_bias: Tensor  # (..., unit)
    output: Tensor  # (..., unit)
    output_bias: Tensor  # (..., 1)


def weight_count(inputs: int) -> int:
    return HIDDEN_UNITS * (inputs + 2) + 1


def layers(weights: Tensor) -> Layers:
    hidden, *rest = weights.tensor_split([-2 * HIDDEN_UNITS - 1, -HIDDEN_UNITS - 1, -1], dim=-1)
    return Layers(torch.unflatten(hidden, -1, (HIDDEN_UNITS, -1)), *rest)


def initial_weights(shape: tuple[int, ...], inputs: int, generator: torch.Generator) -> Tensor:
    return torch.empty(*shape, weight_count(inputs)).uniform_(
        -INITIAL_RANGE, INITIAL_RANGE, generator=generator
    )


def forward(weights: Tensor, inputs: Tensor) -> Tensor:
    """Weights (..., weight) and inputs (row, input) to log-odds (..., row)."""
    hidden, hidden_bias, output, output_bias = layers(weights)
    units = torch.addmm(hidden_bias.reshape(-1, 1), hidden.flatten(end_dim=-2), inputs.T).sigmoid_()
    summed = output.unsqueeze(-2) @ units.view(*output.shape, -1)
    # Units count from their midpoint, so that changing one weight does not need a change of bias to match.
    return summed.squeeze(-2) + (output_bias - output.sum(-1, keepdim=True) / 2)


class Examples(NamedTuple):
    """Distinct input rows, each with its share of the training set as a BCC and as a control."""

    inputs: Tensor  # (row, input)
    bcc: Tensor  # (..., row, 1)
    control: Tensor  # (..., row, 1)
    lesion_rows: Tensor  # for each lesion, its row

    def cross_entropy(self, log_odds: Tensor) -> Tensor:
        """Log-odds (..., population, row) to (..., population)."""
        return (softplus(log_odds) @ (self.bcc + self.control) - log_odds @ self.bcc).squeeze(-1)


def merge_examples(inputs: Tensor, is_bcc: Tensor, row_weights: Tensor) -> Examples:
    """Findings are binary, so many rows are equal and need evaluating once. Weights are (..., row)."""
    distinct, index = torch.unique(inputs, dim=0, return_inverse=True)
    shares = row_weights / row_weights.sum(-1, keepdim=True)
    empty = torch.zeros(*shares.shape[:-1], len(distinct))
    bcc, control = (empty.index_add(-1, index, shares * cohort).unsqueeze(-1) for cohort in (is_bcc, ~is_bcc))
    return Examples(distinct, bcc, control, index)


def penalty(weights: Tensor, decay: float) -> Tensor:
    return decay * weights.square().sum(-1)


def penalised_loss(examples: Examples, decay: float) -> Loss:
    return lambda weights: examples.cross_entropy(forward(weights, examples.inputs)) + penalty(weights, decay)


def fittest(weights: Tensor, losses: Tensor, count: int = 1) -> Tensor:
    """The best `count` of each population, best first: (..., count, weight)."""
    return weights.take_along_dim(losses.topk(count, largest=False).indices.unsqueeze(-1), dim=-2)
