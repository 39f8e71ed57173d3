"""Turning the PyTorch models into the ONNX graphs that are served, one image a run."""

import copy
from pathlib import Path
from typing import Any

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from ml.photos.photo import VIEW_SIDE
from ml.recipe import EncoderRecipe
from ml.training.encoder import Encoder, Encoding, weight_steps
from ml.training.familiarity import Familiarity
from ml.training.heads import Ensemble

OPSET = 20


def export_encoder(encoder: Encoder, recipe: EncoderRecipe, path: Path) -> None:
    view = torch.zeros(VIEW_SIDE, VIEW_SIDE, 3, dtype=torch.uint8)
    export_graph(Int8Encoder(encoder, recipe), {"pixels": view}, list(Encoding._fields), path)


def export_heads(heads: "FixedHeads", path: Path) -> None:
    export_graph(heads, heads.example_inputs(), ["logits", "distances"], path)


def export_graph(model: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    program = torch.onnx.export(
        model.eval(),
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    # The exporter records stack traces, with the paths of this machine.
    ClearMetadataAndDocStringPass()(program.model)
    program.save(path, external_data=False)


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

    def forward(self, views: Tensor) -> Encoding:
        """Takes one `Photo.view`, so that quantisation never depends on another image."""
        return super().forward(views.permute(2, 0, 1)[None].float() / 255)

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


class FixedHeads(nn.Module):
    def __init__(self, ensemble: Ensemble, familiarity: Familiarity, *, passes: int, seed: int) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.ensemble: Any = copy.deepcopy(ensemble)
        self.familiarity = familiarity
        for member in self.ensemble.members:
            for index, layer in enumerate(member):
                if isinstance(layer, nn.Dropout):
                    member[index] = FixedMasks(member[index - 2].out_features, layer.p, passes)

    def example_inputs(self) -> dict[str, Tensor]:
        return {
            "embedding": torch.zeros(1, self.ensemble.members[0][0].in_features),
            "descriptor": torch.zeros_like(self.familiarity.centre).transpose(0, 1),
        }

    def forward(self, embedding: Tensor, descriptor: Tensor) -> tuple[Tensor, Tensor]:
        """For one image: logits [members, passes, classes] and distances [parts]."""
        return self.ensemble(embedding), self.familiarity(descriptor)[0]
