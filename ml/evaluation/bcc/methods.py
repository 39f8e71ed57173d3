"""The BCC paper's four ways to train the network. Each trains every fold at once.

Each returns weights (fold, member, weight); the members' outputs are averaged.
"""

from collections.abc import Callable

import torch
from torch import Generator, Tensor

from ml.evaluation.bcc.study_result import StudyRecipe
from ml.training.bcc.network import Examples, Loss, fittest, forward, initial_weights, penalised_loss, penalty
from ml.training.bcc.swarm import swarm

LEARNING_RATE = 0.05
MUTATION_RATE, MUTATION_SIZE = 0.1, 0.15
NEGATIVE_CORRELATION = 0.5


def backpropagation(examples: Examples, recipe: StudyRecipe, generator: Generator) -> Tensor:
    loss = penalised_loss(examples, recipe.weight_decay)
    return _descend(loss, _population(examples, 1, generator), recipe.bp_epochs)


def particle_swarm(examples: Examples, recipe: StudyRecipe, generator: Generator) -> Tensor:
    loss = penalised_loss(examples, recipe.weight_decay)
    return swarm(loss, _population(examples, recipe.population, generator), recipe.epochs, generator)


def genetic_algorithm(examples: Examples, recipe: StudyRecipe, generator: Generator) -> Tensor:
    loss = penalised_loss(examples, recipe.weight_decay)
    weights = _population(examples, recipe.population, generator)
    losses = loss(weights)
    for _ in range(recipe.epochs):
        weights, losses = _next_generation(loss, weights, losses, generator)
    return fittest(weights, losses)


def evolved_ensemble(examples: Examples, recipe: StudyRecipe, generator: Generator) -> Tensor:
    """EANNE: rounds of negative correlation learning, with a generation of the GA between them."""

    def joint_loss(weights: Tensor) -> Tensor:
        # The members' mean loss exceeds the loss of their mean by their diversity, which is rewarded.
        log_odds = forward(weights, examples.inputs)
        own = examples.cross_entropy(log_odds)
        diversity = own - examples.cross_entropy(log_odds.mean(-2, keepdim=True))
        return own - NEGATIVE_CORRELATION * diversity + penalty(weights, recipe.weight_decay)

    loss = penalised_loss(examples, recipe.weight_decay)
    weights = _population(examples, recipe.members, generator)
    for finished in range(recipe.ensemble_rounds):
        if finished:
            weights, _ = _next_generation(loss, weights, loss(weights), generator)
        weights = _descend(joint_loss, weights, recipe.epochs_per_round)
    return weights


METHODS: dict[str, Callable[[Examples, StudyRecipe, Generator], Tensor]] = {
    "bp": backpropagation,
    "eanne": evolved_ensemble,
    "ga": genetic_algorithm,
    "pso": particle_swarm,
}


def _population(examples: Examples, size: int, generator: Generator) -> Tensor:
    return initial_weights((len(examples.bcc), size), examples.inputs.shape[1], generator)


def _descend(loss: Loss, start: Tensor, epochs: int) -> Tensor:
    # Adam works weight by weight, so summing the losses still trains each fold on its own.
    weights = start.clone().requires_grad_()
    optimiser = torch.optim.Adam([weights], LEARNING_RATE)
    with torch.enable_grad():
        for _ in range(epochs):
            optimiser.zero_grad()
            torch.autograd.backward(loss(weights).sum())
            optimiser.step()
    return weights.detach()


def _next_generation(
    loss: Loss, parents: Tensor, losses: Tensor, generator: Generator
) -> tuple[Tensor, Tensor]:
    """Random selection, uniform crossover and mutation; the fitter half of parents and offspring lives."""
    size = parents.shape[-2]
    chosen = torch.randint(size, (2, *losses.shape, 1), generator=generator)
    mothers, fathers = (parents.take_along_dim(index, dim=-2) for index in chosen)
    crossover, mutation = torch.rand(2, *parents.shape, generator=generator)
    noise = MUTATION_SIZE * torch.randn(parents.shape, generator=generator)
    offspring = mothers.where(crossover < 0.5, fathers) + noise * (mutation < MUTATION_RATE)
    everyone, all_losses = torch.cat([parents, offspring], -2), torch.cat([losses, loss(offspring)], -1)
    return fittest(everyone, all_losses, size), all_losses.topk(size, largest=False).values
