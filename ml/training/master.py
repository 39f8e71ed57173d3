"""An encoder and its heads in PyTorch, kept as float16 shards so that its graphs can be exported again."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from ml.serving.recipe import Branch
from ml.training.encoder import EMBEDDING_SIZE, Encoder
from ml.training.familiarity import Familiarity
from ml.training.heads import Ensemble
from ml.vocabulary import DIAGNOSES

SHIPPED_MASTER_WEIGHTS = Path(__file__).parents[1] / "master_weights"
SHARD_BYTES = 25_000_000


def save_weights(model: nn.Module, folder: Path, branch: Branch) -> None:
    """Also rounds the model itself, so that what is exported next is what was saved."""
    weights = {name: weight.half().cpu().contiguous() for name, weight in model.state_dict().items()}
    model.load_state_dict(weights)
    shards: dict[int, dict[str, torch.Tensor]] = {}
    written = 0
    for name, weight in weights.items():
        shards.setdefault(written // SHARD_BYTES, {})[name] = weight
        written += weight.nbytes
    folder.mkdir(parents=True, exist_ok=True)
    for number, shard in shards.items():
        save_file(shard, folder / f"{_stem(model, branch)}-{number + 1}.safetensors")


def load_encoder(folder: Path, branch: Branch) -> tuple[Encoder, Familiarity]:
    encoder = Encoder(branch.encoder).eval()
    familiarity = Familiarity(encoder.backbone.embed_dim)
    _load(encoder, folder, branch)
    _load(familiarity, folder, branch)
    return encoder, familiarity


def load_ensemble(folder: Path, branch: Branch) -> Ensemble:
    ensemble = Ensemble.random(branch.heads, inputs=EMBEDDING_SIZE, classes=len(DIAGNOSES), seed=branch.seed)
    _load(ensemble, folder, branch)
    return ensemble


def _load(model: nn.Module, folder: Path, branch: Branch) -> None:
    shards = folder.glob(f"{_stem(model, branch)}-*.safetensors")
    model.load_state_dict({name: weight for shard in shards for name, weight in load_file(shard).items()})


def _stem(model: nn.Module, branch: Branch) -> str:
    return ("second_" if branch.number else "") + type(model).__name__.lower()
