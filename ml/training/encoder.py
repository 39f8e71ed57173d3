"""The served encoder: a vision transformer that drops to a quarter of its tokens part of the way through."""

from typing import Any, NamedTuple, cast

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional as F

from ml.photos.views import VIEW_SIDE
from ml.serving.recipe import EncoderRecipe
from ml.vocabulary import DIAGNOSES

EMBEDDING_SIZE = 128
# Seven-bit weights: with eight, sums of products overflow on x86 processors without VNNI.
WEIGHT_LEVELS = 63


class Encoding(NamedTuple):
    embedding: Tensor  # [batch, EMBEDDING_SIZE], read by the heads
    dermoscopy_logit: Tensor  # [batch]
    descriptor: Tensor  # [batch, 3, width]: mid-depth mean token, last mean token, last class token


def normalise(views: Tensor) -> Tensor:
    mean, deviation = views.new_tensor([IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD])[
        ..., None, None
    ].unbind()
    return (views - mean) / deviation


def weight_steps(weight: Tensor) -> Tensor:
    """The size of one integer step for each output row, [outputs, 1]."""
    return weight.detach().abs().amax(1, keepdim=True).clamp_min(1e-8) / WEIGHT_LEVELS


def _round_through(values: Tensor, step: Tensor) -> Tensor:
    """Rounds to multiples of `step`, with the gradient of not having done so."""
    return values + ((values / step).round() * step - values).detach()


class Encoder(nn.Module):
    def __init__(self, recipe: EncoderRecipe, *, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone: Any = timm.create_model(
            recipe.backbone,
            pretrained=pretrained,
            num_classes=0,
            img_size=VIEW_SIDE,
            dynamic_img_size=False,
            patch_size=recipe.patch_size,
            drop_path_rate=recipe.drop_path,
        )
        width = cast(int, self.backbone.embed_dim)
        self.neck = nn.Sequential(nn.Linear(2 * width, EMBEDDING_SIZE), nn.LayerNorm(EMBEDDING_SIZE))
        self.classifier = nn.Linear(EMBEDDING_SIZE, len(DIAGNOSES))
        self.dermoscopy = nn.Linear(2 * width, 1)
        self.pool_after = recipe.pool_after
        self.grid_side = VIEW_SIDE // recipe.patch_size
        self.simulate_int8 = False

    def forward(self, views: Tensor) -> Encoding:
        """`views` is [batch, 3, VIEW_SIDE, VIEW_SIDE], from 0 to 1."""
        patches = self.backbone.patch_embed(normalise(views))
        class_token = self.backbone.cls_token.expand(len(views), -1, -1)
        tokens = torch.cat([class_token, patches], dim=1) + self.backbone.pos_embed
        for block in self.backbone.blocks[: self.pool_after]:
            tokens = self._transform(block, tokens)
        tokens = self._pool(tokens)
        texture = tokens[:, 1:].mean(1)
        for block in self.backbone.blocks[self.pool_after :]:
            tokens = self._transform(block, tokens)
        tokens = self.backbone.norm(tokens)
        descriptor = torch.stack([texture, tokens[:, 1:].mean(1), tokens[:, 0]], dim=1)
        summary = descriptor[:, 1:].flatten(1)
        return Encoding(self.neck(summary), self.dermoscopy(summary)[:, 0], descriptor)

    def freeze(self, blocks: int) -> None:
        """Stops the first blocks from learning. They are rounded now, so the rest learn to allow for it."""
        if blocks:
            backbone = self.backbone
            for part in (
                backbone.patch_embed,
                backbone.cls_token,
                backbone.pos_embed,
                backbone.blocks[:blocks],
            ):
                part.requires_grad_(False)
            self.round_weights(blocks)

    def round_weights(self, blocks: int | None = None) -> None:
        """Rounds the weights of the first `blocks`, or of all, to the integers that are served."""
        for layer in self.backbone.blocks[:blocks].modules():
            if isinstance(layer, nn.Linear):
                layer.weight.data = _round_through(layer.weight.data, weight_steps(layer.weight))

    def _pool(self, tokens: Tensor) -> Tensor:
        half = self.grid_side // 2
        groups = torch.unflatten(tokens[:, 1:], 1, (half, 2, half, 2))
        return torch.cat([tokens[:, :1], groups.mean((2, 4)).flatten(1, 2)], dim=1)

    def _transform(self, block: Any, tokens: Tensor) -> Tensor:
        attended = self.attend(block.attn, block.norm1(tokens))
        tokens = tokens + block.drop_path1(block.ls1(self.project(block.attn.proj, attended)))
        hidden = F.gelu(self.project(block.mlp.fc1, block.norm2(tokens)))
        update: Tensor = block.drop_path2(block.ls2(self.project(block.mlp.fc2, hidden)))
        return torch.add(tokens, update)

    def attend(self, attention: Any, tokens: Tensor) -> Tensor:
        qkv = torch.unflatten(self.project(attention.qkv, tokens), 2, (3, attention.num_heads, -1))
        query, key, value = qkv.permute(2, 0, 3, 1, 4)
        if tokens.is_cuda:
            attended = F.scaled_dot_product_attention(query, key, value)
        else:  # on a CPU, PyTorch's fused kernel takes over twice as long in bfloat16
            attended = (query * attention.scale @ key.mT).softmax(-1) @ value
        return attended.transpose(1, 2).flatten(2)

    def project(self, layer: Any, tokens: Tensor) -> Tensor:
        if not self.simulate_int8:
            return F.linear(tokens, layer.weight, layer.bias)
        tokens = tokens.float()
        low, high = tokens.detach().flatten(1).aminmax(dim=1)
        tokens = _round_through(tokens, ((high - low) / 255)[:, None, None])
        return F.linear(tokens, _round_through(layer.weight, weight_steps(layer.weight)), layer.bias)
