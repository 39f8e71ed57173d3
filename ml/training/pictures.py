"""Training images, cut to the dermatoscope's field and decoded once into one tensor."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from tqdm import tqdm

from ml.photos.field import find_fields
from ml.training.datasets import read_photo

HEIGHT, WIDTH = 288, 384


def load_pictures(paths: Sequence[Path], device: torch.device) -> Tensor:
    """uint8 [images, 3, HEIGHT, WIDTH]. The margins beside the centre square leave room to rotate."""
    pictures = np.empty((len(paths), HEIGHT, WIDTH, 3), dtype=np.uint8)

    def load(index: int) -> None:
        image = find_fields(read_photo(paths[index]).image)[0].image
        if image.height > image.width:
            image = image.transpose(Image.Transpose.ROTATE_90)
        image = ImageOps.cover(image, (HEIGHT, HEIGHT))
        missing = max(0, (WIDTH - image.width + 1) // 2)
        padded = np.pad(np.asarray(image), ((0, 0), (missing, missing), (0, 0)), mode="reflect")
        left = (padded.shape[1] - WIDTH) // 2
        pictures[index] = padded[:, left : left + WIDTH]

    with ThreadPoolExecutor() as pool:
        list(tqdm(pool.map(load, range(len(paths))), "Reading images", len(paths)))
    return torch.from_numpy(pictures).to(device).permute(0, 3, 1, 2)
