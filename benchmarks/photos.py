"""Real photos to time, from LESIONWISE_BENCHMARK_DATA or the shared data beside the checkout."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image

DATA = Path(os.environ.get("LESIONWISE_BENCHMARK_DATA", Path(__file__).parents[2] / "shared" / "data"))


def ordinary_photos() -> list[bytes]:
    """600x450 JPEGs."""
    return [path.read_bytes() for path in sorted((DATA / "originals").glob("*.jpg"))]


def as_phone_photo(photo: bytes) -> bytes:
    """12 megapixels, with enough sensor noise to give a phone's file size of about 3 MB."""
    pixels = np.asarray(Image.open(io.BytesIO(photo)).resize((4032, 3024), Image.Resampling.BICUBIC))
    noise = np.random.default_rng(0).normal(0, 3, (*pixels.shape[:2], 1)).astype(np.float32)
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(
        file := io.BytesIO(), "JPEG", quality=92
    )
    return file.getvalue()
