"""The encoder's output for the training images, computed once so that heads refit in seconds."""

from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from ml.photos.views import VIEW_SIDE
from ml.serving.recipe import HeadsRecipe
from ml.training.augment import centre_views, random_views, recapture, resize
from ml.training.encoder import Encoder, Encoding
from ml.training.loop import mixed_precision, sampling_weights

BATCH_SIZE = 32


class Features(NamedTuple):
    embeddings: Tensor  # [views, images, EMBEDDING_SIZE], all augmented
    labels: Tensor  # [images, classes]
    descriptors: Tensor  # [images, 3, width], of every fourth image as it is and the others augmented


def extract_features(
    encoder: Encoder, pictures: Tensor, labels: Tensor, recipe: HeadsRecipe, *, seed: int
) -> Features:
    torch.manual_seed(seed)
    embeddings, descriptors = [], []
    chosen = sampling_weights(labels).multinomial(min(recipe.max_images or len(labels), len(labels)))
    for rows in tqdm(torch.split(chosen, BATCH_SIZE), "Encoding"):
        batch = pictures[rows]
        augmented = [
            _encode(encoder, recapture(resize(random_views(batch), VIEW_SIDE))) for _ in range(recipe.views)
        ]
        embeddings.append(torch.stack([encoding.embedding for encoding in augmented]))
        descriptor = augmented[0].descriptor
        descriptor[::4] = _encode(encoder, centre_views(batch[::4])).descriptor
        descriptors.append(descriptor)
    return Features(
        torch.cat(embeddings, dim=1).half().cpu(), labels[chosen].cpu(), torch.cat(descriptors).half().cpu()
    )


def _encode(encoder: Encoder, views: Tensor) -> Encoding:
    with torch.no_grad(), mixed_precision(views.device):
        encoding: Encoding = encoder(resize(views, VIEW_SIDE))
    return encoding
