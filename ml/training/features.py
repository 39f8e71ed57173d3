"""The encoder's output for the training images, computed once so that heads refit in seconds."""

from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from ml.photos.views import VIEW_SIDE
from ml.training.augment import centre_views, random_views, recapture, resize
from ml.training.encoder import Encoder, Encoding
from ml.training.loop import mixed_precision

BATCH_SIZE = 64


class Features(NamedTuple):
    embeddings: Tensor  # [views, images, EMBEDDING_SIZE], all augmented
    descriptors: Tensor  # [images, 3, width], of every second image as it is and the others augmented


def extract_features(encoder: Encoder, pictures: Tensor, *, views: int, seed: int) -> Features:
    torch.manual_seed(seed)
    embeddings, descriptors = [], []
    for batch in tqdm(torch.split(pictures, BATCH_SIZE), "Encoding"):
        augmented = [_encode(encoder, recapture(random_views(batch))) for _ in range(views)]
        embeddings.append(torch.stack([encoding.embedding for encoding in augmented]))
        descriptor = augmented[0].descriptor
        descriptor[::2] = _encode(encoder, centre_views(batch[::2])).descriptor
        descriptors.append(descriptor)
    return Features(torch.cat(embeddings, dim=1).half().cpu(), torch.cat(descriptors).half().cpu())


def _encode(encoder: Encoder, views: Tensor) -> Encoding:
    with torch.no_grad(), mixed_precision(views.device):
        encoding: Encoding = encoder(resize(views, VIEW_SIDE))
    return encoding
