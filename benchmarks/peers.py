"""What we are compared with, written as their users would write them."""

import io
from collections.abc import Callable, Sequence

import torch
from PIL import Image
from torch import Tensor
from torch_uncertainty.methods import mc_dropout
from torchvision import models, transforms

from ml.serving.bundle import load_bundle
from ml.training.master import SHIPPED_MASTER_WEIGHTS, load_encoder, load_ensemble

_CROP = transforms.Compose([transforms.Resize(224), transforms.CenterCrop(224), transforms.ToTensor()])
_NORMALISE = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


def _decoded(photo: bytes) -> Tensor:
    pixels: Tensor = _CROP(Image.open(io.BytesIO(photo)).convert("RGB"))
    return pixels


def usual_app(
    memory_format: torch.memory_format = torch.contiguous_format,
) -> Callable[[Sequence[bytes]], Tensor]:
    """A: one ResNet-50 pass, with no uncertainty and no storage. Its weights do not affect its speed."""
    model = models.resnet50(num_classes=8).eval().to(memory_format=memory_format)

    @torch.inference_mode()
    def predict(photos: Sequence[bytes]) -> Tensor:
        batch = torch.stack([_NORMALISE(_decoded(photo)) for photo in photos])
        return torch.softmax(model(batch.contiguous(memory_format=memory_format)), 1)

    return predict


def bare_resnet() -> Callable[[], Tensor]:
    """A's pass alone, on an image that is already a tensor."""
    model, batch = models.resnet50(num_classes=8).eval(), torch.randn(1, 3, 224, 224)
    return torch.inference_mode()(lambda: model(batch))


def eager_emcd() -> Callable[[bytes], Tensor]:
    """B: our own encoders and heads, with torch-uncertainty's dropout wrapper at our number of passes."""
    branches = [
        (
            load_encoder(SHIPPED_MASTER_WEIGHTS, branch)[0],
            [
                mc_dropout(member, num_estimators=branch.heads.passes).eval()
                for member in load_ensemble(SHIPPED_MASTER_WEIGHTS, branch).members
            ],
        )
        for branch in load_bundle().model.recipe.branches
    ]

    @torch.inference_mode()
    def predict(photo: bytes) -> Tensor:
        pixels = _decoded(photo)[None]
        embedded = [(encoder(pixels).embedding, heads) for encoder, heads in branches]
        return (
            torch.cat([head(embedding) for embedding, heads in embedded for head in heads]).softmax(1).mean(0)
        )

    return predict
