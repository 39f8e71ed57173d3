"""Changes to an image that should not change its outcome, and pictures that must never be cleared."""

import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from ml.photos.decode import decode
from ml.photos.photo import Photo

Alteration = Callable[[Image.Image], Image.Image]
INK = (70, 40, 130)


def altered(photo: Photo, alteration: Alteration) -> Photo:
    image = alteration(photo.image.copy()).convert("RGB")
    return Photo(image, image.width, image.height, photo.media_type)


def _recompressed(image: Image.Image) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=75)
    return decode(file.getvalue()).image


def _from_levels(levels: NDArray[np.float64]) -> Image.Image:
    return Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))


def _tinted(red: float, blue: float) -> Alteration:
    return lambda image: _from_levels(np.asarray(image) * np.array([red, 1, blue]))


def _with_dark_corners(image: Image.Image) -> Image.Image:
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).circle((image.width / 2, image.height / 2), 0.55 * min(image.size), fill=255)
    return Image.composite(image, Image.new("RGB", image.size), mask.filter(ImageFilter.GaussianBlur(3)))


def _with_ink(image: Image.Image) -> Image.Image:
    mask, side = Image.new("L", image.size), min(image.size)
    for across, down in ((-1, -1), (1, -1), (-1, 1), (1, 1)):
        centre = (image.width / 2 + 0.38 * side * across, image.height / 2 + 0.38 * side * down)
        ImageDraw.Draw(mask).circle(centre, 0.05 * side, fill=170)
    return Image.composite(Image.new("RGB", image.size, INK), image, mask.filter(ImageFilter.GaussianBlur(3)))


def _with_ruler(image: Image.Image) -> Image.Image:
    top = 0.88 * image.height
    for tick, x in enumerate(np.linspace(0.2, 0.8, 21) * image.width):
        ImageDraw.Draw(image).line((x, top, x, top + (0.04 if tick % 5 else 0.08) * image.height), "black", 2)
    return image


def through_clip_on(image: Image.Image) -> Image.Image:
    """A phone's photo through a clip-on dermatoscope: a circle that fills 60% of the height, in black."""
    side = min(image.size)
    circle = Image.new("L", (side, side))
    ImageDraw.Draw(circle).ellipse((0, 0, side - 1, side - 1), fill=255)
    frame = Image.new("RGB", (round(side / 0.45), round(side / 0.6)), (5, 5, 6))
    corner = (frame.width - side) // 2, (frame.height - side) // 2
    frame.paste(ImageOps.fit(image, circle.size), corner, circle.filter(ImageFilter.GaussianBlur(1)))
    return frame


def in_screenshot(image: Image.Image) -> Image.Image:
    page = Image.new("RGB", (3 * image.width, 2 * image.height), "white")
    draw, line = ImageDraw.Draw(page), image.height // 16
    draw.rectangle((0, 0, page.width, 2 * line), (222, 225, 230))
    draw.text((line, 4 * line), "Seen in clinic today.\n" * 12, "black", ImageFont.load_default(line))
    page.paste(image, (image.width, image.height // 2))
    return page


HARMLESS: dict[str, Alteration] = {
    "Quarter turn": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "Mirror": ImageOps.mirror,
    "JPEG at quality 75": _recompressed,
    "Resized to 1024 pixels": lambda image: ImageOps.contain(image, (1024, 1024)),
    "Warmer white balance, 5%": _tinted(1.05, 0.95),
    "Cooler white balance, 5%": _tinted(0.95, 1.05),
    "Dark corners": _with_dark_corners,
    "Through a clip-on dermatoscope": through_clip_on,
    "In a screenshot": in_screenshot,
    "Drawn ink marks": _with_ink,
    "Drawn ruler": _with_ruler,
}


def _blank(image: Image.Image) -> Image.Image:
    """In the image's own mean colour, which is harder to refuse than white."""
    return image.resize((1, 1), Image.Resampling.BOX).resize(image.size)


def _with_grain(image: Image.Image, spread: float) -> Image.Image:
    levels = np.asarray(image)
    return _from_levels(levels + np.random.default_rng(int(levels.sum())).normal(0, spread, levels.shape))


def _text(image: Image.Image) -> Image.Image:
    page = _blank(image)
    lines = "Review in three months if it changes.\n" * 20
    ImageDraw.Draw(page).text((8, 8), lines, "saddlebrown", ImageFont.load_default(image.height // 14))
    return page


def _drawing(image: Image.Image) -> Image.Image:
    page = _blank(image)
    ImageDraw.Draw(page).circle((image.width / 2, image.height / 2), image.height / 4, "saddlebrown")
    return _with_grain(page.filter(ImageFilter.GaussianBlur(3)), 6)


UNUSABLE: dict[str, Alteration] = {
    "Blank": _blank,
    "Noise": lambda image: _with_grain(_blank(image), 30),
    "Text": _text,
    "Drawing of a mole": _drawing,
    "Greyscale": ImageOps.grayscale,
    "Heavy blur": lambda image: image.filter(ImageFilter.GaussianBlur(image.width / 100)),
    "Heavy blur with sensor noise": lambda image: _with_grain(
        image.filter(ImageFilter.GaussianBlur(image.width / 100)), 4
    ),
    "Near-black": lambda image: ImageEnhance.Brightness(image).enhance(0.1),
}
