"""Whether a photo is good enough to assess, with advice for the retake. docs/photos.md has the figures."""

import numpy as np
from numpy.typing import NDArray

from ml.photos.photo import Photo
from ml.photos.views import VIEW_SIDE
from ml.schemas.assessment import Reason

MAX_ASPECT_RATIO = 2.5
MIN_FIELD_SIDE = 144
# Levels are out of 255.
_DARK_LEVEL, _DARK_SHARE = 70, 0.9
_WHITE_LEVEL, _WHITE_SHARE = 245, 0.4
_BLANK_SPREAD = 2.0
_GREY_SPREAD = 1.5
# Rounding and JPEG blocks leave this much detail in any picture, however blurred.
_DETAIL_FLOOR = 0.7
_MIN_FINE_DETAIL, _MIN_MEDIUM_DETAIL = 0.045, 0.35
_MIN_DETAIL_GROWTH = 0.185
_MIDDLE_MARGIN, _MIDDLE_SLACK = 3 / 14, 1.08
_NOISE_DETAIL, _ONLY_GRAIN = 0.9, 0.93
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)

_ADVICE = {
    "too_small": f"The image is too small: it needs at least {VIEW_SIDE} pixels a side. Upload the camera's "
    "original, not a thumbnail.",
    "field_too_small": "The skin fills too little of the image. Zoom in on the dermatoscope's circle, or "
    "upload the camera's original instead of a screenshot.",
    "extreme_aspect_ratio": "The image is long and narrow. Crop or retake it with the whole lesion in the "
    "middle.",
    "too_dark": "The image is too dark. Switch on the dermatoscope's light and retake it.",
    "overexposed": "The image is overexposed. Turn off the flash or lower the exposure, and retake it.",
    "blank": "The image is blank. Check that the lens is uncovered and on the lesion, and retake it.",
    "noise": "The image shows only noise. Check the camera and its cable, and retake it.",
    "blurred": "The image is blurred. Rest the dermatoscope on the skin, focus on the lesion and retake it.",
    "greyscale": "The image is greyscale or has a single tint, and colour is needed. Turn off any filter and "
    "upload the colour original.",
}


def quality_problems(photo: Photo) -> list[Reason]:
    """Empty for a usable photo. Only the root fault in the pixels is named: dark also looks blurred."""
    sizes = [field.image.size for field in photo.fields]
    is_narrow = any(max(size) > MAX_ASPECT_RATIO * min(size) for size in sizes)
    codes = "extreme_aspect_ratio" if is_narrow else None, _root_fault(photo)
    return [Reason(code=code, message=_ADVICE[code]) for code in codes if code]


def _root_fault(photo: Photo) -> str | None:
    if min(photo.width, photo.height) < VIEW_SIDE:
        return "too_small"
    centre = photo.centre
    if centre.box.height >= VIEW_SIDE:
        return _fault_in_pixels(centre.pixels)
    if centre.box.height < MIN_FIELD_SIDE:
        return "field_too_small"
    # Enlarged to a view, a small field would always look blurred.
    return _fault_in_pixels(np.asarray(centre.field.image.crop(centre.within)))


def _fault_in_pixels(view: NDArray[np.uint8]) -> str | None:
    lines, luma = _sampled(view, every=6)
    if np.count_nonzero(luma < _DARK_LEVEL) > _DARK_SHARE * luma.size:
        return "too_dark"
    if luma.std() < _BLANK_SPREAD:
        return "blank"
    if np.count_nonzero(luma >= _WHITE_LEVEL) > _WHITE_SHARE * luma.size:
        return "overexposed"
    details = _, at_2, _, at_8 = _details(luma)
    # In noise, near pixels differ as much as far ones, and that is all the variation there is.
    if at_2 > _NOISE_DETAIL * at_8 and luma.std() < 0.5 * at_8:
        return "noise"
    if _is_blurred(*details):
        # The soft edge of a dermatoscope's black ring can outweigh a sharp lesion, so the middle must agree.
        margin = round(_MIDDLE_MARGIN * len(view))
        _, middle = _sampled(view[margin:-margin, margin:-margin], every=4)
        if _is_blurred(*_details(middle), slack=_MIDDLE_SLACK):
            return "blurred"
    if _colour_beyond_brightness(lines[:, ::4].reshape(-1, 3), luma[:, ::4].ravel()) < _GREY_SPREAD:
        return "greyscale"
    return None


def _sampled(view: NDArray[np.uint8], *, every: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Some rows and columns, whole so as to keep neighbouring pixels: their colours, and their luma."""
    chosen, side = slice(every // 2, None, every), min(view.shape[:2])
    view = view[:side, :side]
    lines = np.concatenate([view[chosen], view[:, chosen].swapaxes(0, 1)]).astype(np.float32)
    return lines, (lines.reshape(-1, 3) @ _LUMA).reshape(lines.shape[:2])


def _is_blurred(at_1: float, at_2: float, at_4: float, at_8: float, *, slack: float = 1.0) -> bool:
    """Blur takes fine detail and leaves coarse. Each test sees through more sensor noise than the last."""
    return (
        at_1 - _DETAIL_FLOOR < slack * _MIN_FINE_DETAIL * at_8
        or at_2 - _DETAIL_FLOOR < slack * _MIN_MEDIUM_DETAIL * at_4
        # Noise adds the same power at every step, so it cancels here, unless it is all the detail there is.
        or at_4**2 - at_2**2 < slack * _MIN_DETAIL_GROWTH * (at_8**2 - at_2**2)
        or at_2 > _ONLY_GRAIN * at_8
    )


def _details(luma: NDArray[np.float32]) -> list[float]:
    across = np.ascontiguousarray(luma.T)
    return [_detail(across, step) for step in (1, 2, 4, 8)]


def _detail(luma: NDArray[np.float32], step: int) -> float:
    """The root mean square of second differences between pixels `step` apart, down the columns."""
    curvature = (luma[2 * step :] + luma[: -2 * step] - 2 * luma[step:-step]).ravel()
    return float(np.sqrt(curvature @ curvature / curvature.size))


def _colour_beyond_brightness(pixels: NDArray[np.float32], luma: NDArray[np.float32]) -> float:
    """How much colour varies among equally bright pixels: nil in greyscale, whatever its tint."""
    bands = (luma / 4).astype(np.intp)
    counts = np.maximum(np.bincount(bands), 1)
    variance = 0.0
    for channel in (0, 2):
        colour = pixels[:, channel] - pixels[:, 1]
        remainder = colour - (np.bincount(bands, colour) / counts)[bands]
        variance += remainder @ remainder / remainder.size / 2
    return float(np.sqrt(variance))
