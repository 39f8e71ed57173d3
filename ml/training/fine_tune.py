"""Fine-tuning the encoder, on its teachers' answers or, with no teacher, on the labels."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from ml.photos.views import VIEW_SIDE
from ml.serving.recipe import EncoderRecipe
from ml.training.augment import mix, random_views, recapture, resize
from ml.training.encoder import Encoder
from ml.training.loop import label_loss, mixed_precision, optimise, sampling_weights
from ml.training.teachers import Teacher

TEMPERATURE = 2.0
# One photo taken without a dermatoscope joins every so many dermoscopic images.
IMAGES_PER_CLINICAL_PHOTO = 16


def fine_tune(
    recipe: EncoderRecipe,
    pictures: Tensor,
    labels: Tensor,
    *,
    clinical_photos: Tensor,
    teachers: Sequence[Teacher],
    seed: int,
    checkpoint: Path,
) -> Encoder:
    torch.manual_seed(seed)
    device = pictures.device
    encoder = Encoder(recipe, pretrained=recipe.pretrained).to(device)
    encoder.freeze(recipe.frozen_blocks)
    weights = sampling_weights(labels)
    size = recipe.batch_size
    clinical_size = max(1, size // IMAGES_PER_CLINICAL_PHOTO)
    is_dermoscopy = (torch.arange(size + clinical_size, device=device) < size).float()

    def batch_loss(done: float) -> Tensor:
        encoder.simulate_int8 = done >= 1 - recipe.int8_share
        batch = weights.multinomial(size, replacement=True)
        views = random_views(pictures[batch])
        if teachers:
            views = mix(views)
        clinical = clinical_photos[torch.randint(len(clinical_photos), (clinical_size,), device=device)]
        seen = recapture(resize(torch.cat([views, random_views(clinical)]), VIEW_SIDE))
        with mixed_precision(device):
            encoding = encoder(seen)
        logits = encoder.classifier(encoding.embedding[:size].float())
        if teachers:
            diagnosis_loss = _imitation_loss(logits, views, teachers)
        else:
            diagnosis_loss = label_loss(logits, labels[batch])
        return diagnosis_loss + F.binary_cross_entropy_with_logits(
            encoding.dermoscopy_logit.float(), is_dermoscopy
        )

    optimise(encoder, batch_loss, schedule=recipe, images=len(labels), seed=seed, checkpoint=checkpoint)
    encoder.simulate_int8 = False
    encoder.round_weights()
    return encoder


def _imitation_loss(logits: Tensor, views: Tensor, teachers: Sequence[Teacher]) -> Tensor:
    with torch.no_grad():
        target = torch.stack([(teacher(views) / TEMPERATURE).softmax(1) for teacher in teachers]).mean(0)
    return F.kl_div((logits / TEMPERATURE).log_softmax(1), target, reduction="batchmean") * TEMPERATURE**2
