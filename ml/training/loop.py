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
from ml.training.datasets import DataError

WARM_UP_STEPS = 60
WEIGHT_DECAY = 0.05
NEW_LAYER_LEARNING_RATE = 1e-3
SECONDS_BETWEEN_CHECKPOINTS = 120


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    # Emulated bfloat16 is slower than float32.
    native = device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def sampling_weights(labels: Tensor) -> Tensor:
    """Rare labels are drawn more often, by the inverse square root of their frequency."""
    _, kinds, counts = torch.unique(labels, dim=0, return_inverse=True, return_counts=True)
    weights: Tensor = counts[kinds].float().rsqrt()
    return weights


def label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy for labels [rows, classes] that mark every class a lesion may be, as one outcome."""
    return (logits.logsumexp(1) - logits.masked_fill(~labels, -math.inf).logsumexp(1)).mean()


def optimise(
    model: nn.Module,
    batch_loss: Callable[[float], Tensor],
    *,
    schedule: Schedule,
    images: int,
    seed: int,
    checkpoint: Path,
) -> None:
    """Minimises `batch_loss(share of training done)`: a warm-up, a steady rate, then a cool-down.

    `checkpoint` stops where the cool-down starts, and the cool-down is saved beside it. So a run can be
    resumed with more epochs, and ends as if it had been given them from the start.
    """
    steps = math.ceil(schedule.epochs * images / schedule.batch_size)
    steady_steps = round(steps * (1 - schedule.cool_down_share))
    cooling_checkpoint = checkpoint.with_stem(f"{checkpoint.stem}-{steady_steps}-{steps}")
    optimiser = _optimiser(model, schedule)
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    if cooling_checkpoint.exists():
        done = _resume(model, optimiser, cooling_checkpoint)
    elif (done := _resume(model, optimiser, checkpoint) if checkpoint.exists() else 0) > steady_steps:
        least = done / (1 - schedule.cool_down_share) * schedule.batch_size / images
        raise DataError(
            f"{checkpoint} is past this recipe's end. Give it {least + 0.005:.2f} epochs or more."
        )

    model.train()
    saved_at = time.monotonic()
    progress = tqdm(range(done, steps), checkpoint.stem, steps, initial=done)
    for step in progress:
        # Seeding each step makes a resumed run draw the batches that an unbroken one would.
        torch.manual_seed(seed * 10_000_019 + step)
        factor = min(1, (step + 1) / WARM_UP_STEPS) * min(1, (steps - step) / (steps - steady_steps + 1))
        for group, peak_rate in zip(optimiser.param_groups, peak_rates, strict=True):
            group["lr"] = peak_rate * factor
        loss = batch_loss(step / steps)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        progress.set_postfix(loss=loss.item(), refresh=False)
        if step + 1 in (steady_steps, steps) or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
            _save(model, optimiser, step + 1, checkpoint if step < steady_steps else cooling_checkpoint)
            saved_at = time.monotonic()
    model.eval()


def _save(model: nn.Module, optimiser: torch.optim.Optimizer, done: int, checkpoint: Path) -> None:
    partial = checkpoint.with_suffix(".partial")
    torch.save({"model": model.state_dict(), "optimiser": optimiser.state_dict(), "done": done}, partial)
    partial.replace(checkpoint)


def _resume(model: nn.Module, optimiser: torch.optim.Optimizer, checkpoint: Path) -> int:
    """Returns the number of steps that were done."""
    state = torch.load(checkpoint, map_location="cpu", weights_only=True)
    model.load_state_dict(state["model"])
    optimiser.load_state_dict(state["optimiser"])
    return int(state["done"])


def _optimiser(model: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    backbone = model.get_submodule("backbone")
    groups = param_groups_layer_decay(backbone, WEIGHT_DECAY, layer_decay=schedule.layer_decay)
    for group in groups:
        group["lr"] = schedule.learning_rate * group.pop("lr_scale")
    new_layers = [weight for name, weight in model.named_parameters() if not name.startswith("backbone.")]
    groups.append({"params": new_layers, "lr": NEW_LAYER_LEARNING_RATE, "weight_decay": WEIGHT_DECAY})
    return torch.optim.AdamW(groups, fused=True)
