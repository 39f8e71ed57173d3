"""Ensemble Monte Carlo Dropout: small networks of random depth and width over the encoder's output."""

import random
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from ml.serving.recipe import HeadsRecipe
from ml.training.loop import sampling_weights

LEARNING_RATE = 1e-3


class Ensemble(nn.Module):
    def __init__(
        self, hidden_widths: Sequence[Sequence[int]], *, inputs: int, classes: int, dropout: float
    ) -> None:
        super().__init__()
        self.members = nn.ModuleList()
        for widths in hidden_widths:
            layers: list[nn.Module] = []
            for before, after in pairwise([inputs, *widths]):
                layers += [nn.Linear(before, after), nn.ReLU(), nn.Dropout(dropout)]
            self.members.append(nn.Sequential(*layers, nn.Linear(widths[-1], classes)))

    @classmethod
    def random(cls, recipe: HeadsRecipe, *, inputs: int, classes: int, seed: int) -> Self:
        """Each member has two or three hidden layers, of widths drawn from the recipe's ranges."""
        torch.manual_seed(seed)
        draw = random.Random(seed)
        widths = [
            [draw.randint(*bounds) for bounds in recipe.width_ranges[: draw.randint(2, 3)]]
            for _ in range(recipe.members)
        ]
        return cls(widths, inputs=inputs, classes=classes, dropout=recipe.dropout)

    def forward(self, embeddings: Tensor) -> Tensor:
        """[rows, inputs] to logits [members, rows, classes]. Dropout is live in `train` mode."""
        return torch.stack([member(embeddings) for member in self.members])


def fit_member(
    member: nn.Module, inputs: Tensor, targets: Tensor, weights: Tensor, *, steps: int, batch_size: int
) -> None:
    """`targets` are class indices or probabilities; rows are drawn in proportion to `weights`."""
    optimiser = torch.optim.Adam(member.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    member.train()
    for batch in weights.multinomial(steps * batch_size, replacement=True).view(steps, batch_size):
        optimiser.zero_grad()
        torch.autograd.backward(F.cross_entropy(member(inputs[batch]), targets[batch]))
        optimiser.step()
        schedule.step()


def fit_heads(
    recipe: HeadsRecipe, embeddings: Tensor, labels: Tensor, answers: Tensor, *, seed: int
) -> Ensemble:
    """`embeddings` is [views, images, inputs], and `answers` an earlier model's [views, images, classes].

    Labels alone would make the heads overconfident, so those softer answers make up the rest of the target.
    They also share out a label that names several classes, as "benign" does.
    """
    inputs = embeddings.flatten(0, 1)
    labels, answers = labels.repeat(len(embeddings), 1), answers.flatten(0, 1)
    classes = answers.shape[1]
    targets = answers.lerp(F.normalize(labels * (answers + 1e-6), p=1), recipe.label_weight)
    ensemble = Ensemble.random(recipe, inputs=inputs.shape[1], classes=classes, seed=seed)
    weights = sampling_weights(labels)
    for member in tqdm(ensemble.members, "Fitting heads"):
        fit_member(member, inputs, targets, weights, steps=recipe.steps, batch_size=recipe.batch_size)
    return ensemble
