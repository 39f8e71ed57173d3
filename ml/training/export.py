"""Turning the PyTorch models into the ONNX graphs that are served, one image a run."""

import copy
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ml.photos.views import VIEW_SIDE
from ml.serving.recipe import EncoderRecipe
from ml.training.encoder import EMBEDDING_SIZE, Encoder, Encoding, weight_steps
from ml.training.familiarity import Familiarity
from ml.training.heads import Ensemble
from ml.training.onnx_graph import OPSET, export_graph


def export_encoder(encoder: Encoder, familiarity: Familiarity, recipe: EncoderRecipe, path: Path) -> None:
    view = torch.zeros(VIEW_SIDE, VIEW_SIDE, 3, dtype=torch.uint8)
    served = ServedEncoder(Int8Encoder(encoder, recipe), familiarity)
    export_graph(served, {"pixels": view}, [*Encoding._fields, "distances"], path)


def export_heads(ensemble: Ensemble, *, passes: int, seed: int, path: Path) -> None:
    heads = with_fixed_masks(ensemble, passes=passes, seed=seed)
    export_graph(heads, {"embedding": torch.zeros(1, EMBEDDING_SIZE)}, ["logits"], path)


class ServedEncoder(nn.Module):
    def __init__(self, encoder: Encoder, familiarity: Familiarity) -> None:
        super().__init__()
        self.encoder = encoder
        self.familiarity = familiarity

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """Takes one `Photo.view`, so that quantisation never depends on another image."""
        encoding = self.encoder(pixels.permute(2, 0, 1)[None].float() / 255)
        return *encoding, self.familiarity(encoding.descriptor)


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, gain: Tensor | float = 1.0) -> None:
        super().__init__()
        steps = weight_steps(layer.weight)
        self.weight = nn.Buffer((layer.weight.detach() / steps).round().to(torch.int8).T.contiguous())
        self.steps = nn.Buffer((steps[:, 0] * gain).detach())
        self.bias = nn.Buffer((layer.bias * gain).detach())


class Int8Encoder(Encoder):
    """The encoder with its matrix products and attention handed to ONNX Runtime's own operators."""

    def __init__(self, encoder: Encoder, recipe: EncoderRecipe) -> None:
        super().__init__(recipe)
        self.load_state_dict(encoder.state_dict())
        for block in self.backbone.blocks:
            block.attn.qkv = Int8Linear(block.attn.qkv)
            block.mlp.fc1 = Int8Linear(block.mlp.fc1)
            block.attn.proj = Int8Linear(block.attn.proj, getattr(block.ls1, "gamma", 1.0))
            block.mlp.fc2 = Int8Linear(block.mlp.fc2, getattr(block.ls2, "gamma", 1.0))
            block.ls1 = block.ls2 = nn.Identity()

    def attend(self, attention: Any, tokens: Tensor) -> Tensor:
        integers, step, zero = torch.onnx.ops.symbolic_multi_out(
            "DynamicQuantizeLinear",
            [tokens],
            dtypes=[torch.uint8, torch.float32, torch.uint8],
            shapes=[tokens.shape, [], []],
            version=OPSET,
        )
        qkv = attention.qkv
        inputs = [integers, qkv.weight, qkv.bias, step, qkv.steps, None, zero]
        return _runtime_operator("QAttention", inputs, tokens.shape, num_heads=attention.num_heads)

    def project(self, layer: Any, tokens: Tensor) -> Tensor:
        inputs = [tokens, layer.weight, layer.steps, None, layer.bias]
        return _runtime_operator("DynamicQuantizeMatMul", inputs, [*tokens.shape[:2], len(layer.bias)])


def _runtime_operator(name: str, inputs: Any, shape: Any, **attributes: Any) -> Tensor:
    return torch.onnx.ops.symbolic(
        f"com.microsoft::{name}", inputs, attributes, dtype=torch.float32, shape=shape, version=1
    )


class FixedMasks(nn.Module):
    """Dropout drawn once. Exporters remove `nn.Dropout`, and a case must always get the same answer."""

    def __init__(self, width: int, dropout: float, passes: int) -> None:
        super().__init__()
        # Each unit is dropped in exactly its share of the passes, which steadies their mean.
        kept = torch.rand(passes, width).argsort(0) >= round(passes * dropout)
        self.masks = nn.Buffer(kept / kept.float().mean())

    def forward(self, hidden: Tensor) -> Tensor:
        """One row broadcasts to a row for each pass, so the first layer is computed once."""
        return hidden * self.masks


def with_fixed_masks(ensemble: Ensemble, *, passes: int, seed: int) -> Ensemble:
    """A copy that takes one image's embedding to logits [members, passes, classes]."""
    torch.manual_seed(seed)
    fixed = copy.deepcopy(ensemble)
    members: Any = fixed.members
    for member in members:
        for index, layer in enumerate(member):
            if isinstance(layer, nn.Dropout):
                member[index] = FixedMasks(member[index - 2].out_features, layer.p, passes)
    return fixed
