"""Particle swarm optimisation, for the shipped network and for the study alike."""

import torch
from torch import Tensor

from ml.training.bcc.network import Loss, fittest

FIRST_INERTIA, LAST_INERTIA = 0.9, 0.4
ATTRACTION = 2.0
MAX_SPEED = 0.2


def swarm(
    loss: Loss,
    positions: Tensor,
    epochs: int,
    generator: torch.Generator,
    bounds: tuple[Tensor, Tensor] | None = None,
) -> Tensor:
    """Fly each swarm of (..., particle, weight) and return its best position, (..., 1, weight)."""
    if bounds:
        positions = positions.clamp(*bounds)
    velocities = torch.zeros_like(positions)
    own_best, own_best_losses = positions, loss(positions)
    for inertia in torch.linspace(FIRST_INERTIA, LAST_INERTIA, epochs):
        to_own, to_swarm = ATTRACTION * torch.rand(2, *positions.shape, generator=generator)
        swarm_best = fittest(own_best, own_best_losses)
        pull = to_own * (own_best - positions) + to_swarm * (swarm_best - positions)
        velocities = (inertia * velocities + pull).clamp_(-MAX_SPEED, MAX_SPEED)
        positions = positions + velocities
        if bounds:
            # Bouncing off a bound, rather than stopping there, keeps the swarm from sticking to it.
            inside = positions.clamp(*bounds)
            velocities = velocities.where(inside == positions, -velocities)
            positions = 2 * inside - positions
        losses = loss(positions)
        own_best = positions.where((losses < own_best_losses).unsqueeze(-1), own_best)
        own_best_losses = losses.minimum(own_best_losses)
    return fittest(own_best, own_best_losses)
