"""Large models, too slow to serve, whose answers the encoder learns to imitate."""

from pathlib import Path
from typing import Any, cast

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ml.serving.recipe import TeacherRecipe
from ml.training.augment import random_views, recapture, resize
from ml.training.encoder import normalise
from ml.training.loop import label_loss, mixed_precision, optimise, sampling_weights
from ml.vocabulary import DIAGNOSES


class Teacher(nn.Module):
    def __init__(self, recipe: TeacherRecipe) -> None:
        super().__init__()
        self.side = recipe.side
        self.is_transformer = recipe.backbone.startswith("vit")
        size: dict[str, Any] = {"img_size": recipe.side} if self.is_transformer else {}
        self.backbone: Any = timm.create_model(
            recipe.backbone, pretrained=True, num_classes=0, drop_path_rate=recipe.drop_path, **size
        )
        self.classifier = nn.Linear(
            cast(int, self.backbone.num_features) * (1 + self.is_transformer), len(DIAGNOSES)
        )
        nn.init.zeros_(self.classifier.weight)

    def forward(self, views: Tensor) -> Tensor:
        views = normalise(resize(views, self.side)).contiguous(memory_format=torch.channels_last)
        with mixed_precision(views.device):
            if self.is_transformer:
                tokens = self.backbone.forward_features(views)
                features = torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], dim=1)
            else:
                features = self.backbone(views)
        return F.linear(features.float(), self.classifier.weight, self.classifier.bias)


def train_teacher(
    recipe: TeacherRecipe, pictures: Tensor, labels: Tensor, *, seed: int, checkpoint: Path
) -> Teacher:
    torch.manual_seed(seed)
    teacher = Teacher(recipe).to(pictures.device)
    weights = sampling_weights(labels)

    def batch_loss(_done: float) -> Tensor:
        batch = weights.multinomial(recipe.batch_size, replacement=True)
        logits = teacher(recapture(random_views(pictures[batch])))
        return label_loss(logits, labels[batch])

    optimise(teacher, batch_loss, schedule=recipe, images=len(labels), seed=seed, checkpoint=checkpoint)
    return teacher
