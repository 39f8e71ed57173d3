"""The seeded, resumable optimisation loop that teachers and the encoder share."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from timm.optim import param_groups_layer_decay  # type: ignore[attr-defined]
from torch import Tensor, nn
from tqdm import tqdm

from ml.serving.recipe import Schedule

WARM_UP_SHARE = 0.08
WEIGHT_DECAY = 0.05
NEW_LAYER_LEARNING_RATE = 1e-3
SECONDS_BETWEEN_CHECKPOINTS = 120


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    # Emulated bfloat16 is slower than float32.
    native = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def sampling_weights(labels: Tensor) -> Tensor:
    """Rare classes are drawn more often, by the inverse square root of their frequency."""
    return labels.bincount()[labels].float().rsqrt()


def optimise(
    model: nn.Module,
    batch_loss: Callable[[float], Tensor],
    *,
    schedule: Schedule,
    images: int,
    seed: int,
    checkpoint: Path,
) -> None:
    """Minimises `batch_loss(share of training done)`, carrying on from `checkpoint` if there is one."""
    steps = schedule.epochs * math.ceil(images / schedule.batch_size)
    optimiser = _optimiser(model, schedule)
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        done = state["done"]

    model.train()
    saved_at = time.monotonic()
    progress = tqdm(range(done, steps), checkpoint.stem, steps, initial=done)
    for step in progress:
        # Seeding each step makes a resumed run draw the batches that an unbroken one would.
        torch.manual_seed(seed * 10_000_019 + step)
        for group, peak_rate in zip(optimiser.param_groups, peak_rates, strict=True):
            group["lr"] = peak_rate * _rate_factor((step + 0.5) / steps)
        loss = batch_loss(step / steps)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        if step % 20 == 0:
            progress.set_postfix(loss=loss.item(), refresh=False)
        if step + 1 == steps or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
            partial = checkpoint.with_suffix(".partial")
            torch.save(
                {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "done": step + 1}, partial
            )
            partial.replace(checkpoint)
            saved_at = time.monotonic()
    model.eval()


def _optimiser(model: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    backbone = model.get_submodule("backbone")
    groups = param_groups_layer_decay(backbone, WEIGHT_DECAY, layer_decay=schedule.layer_decay)
    for group in groups:
        group["lr"] = schedule.learning_rate * group.pop("lr_scale")
    new_layers = [weight for name, weight in model.named_parameters() if not name.startswith("backbone.")]
    groups.append({"params": new_layers, "lr": NEW_LAYER_LEARNING_RATE, "weight_decay": WEIGHT_DECAY})
    return torch.optim.AdamW(groups, fused=True)


def _rate_factor(done: float) -> float:
    if done < WARM_UP_SHARE:
        return done / WARM_UP_SHARE
    return (1 + math.cos(math.pi * (done - WARM_UP_SHARE) / (1 - WARM_UP_SHARE))) / 2
