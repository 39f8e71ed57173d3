"""Random views of a batch, made on its own device. Views are floats from 0 to 1, [batch, 3, side, side]."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

# A view's side, as a share of the picture's height.
FIELD_RANGE, MIN_ZOOMED_FIELD = (0.65, 1.25), 0.4
# Some sources hold only small benign lesions. Zooming in on them keeps size from becoming the cue.
ZOOMED_SHARE = 0.5
MAX_LOG_STRETCH = 0.35


def centre_views(pictures: Tensor) -> Tensor:
    height, width = pictures.shape[-2:]
    left = (width - height) // 2
    return pictures[..., left : left + height] / 255


def random_views(pictures: Tensor) -> Tensor:
    """The same lesions as another dermatoscope, held another way, might show them."""
    return _darken_corners(_recolour(_reframe(pictures / 255)))


def recapture(views: Tensor) -> Tensor:
    """Changes of white balance, sharpness and grain that must not change the answer."""
    # A zoomed view is soft, so views of every kind must sometimes be.
    views = views.lerp(_blurred(views), _uniform(views, -2.0, 2.0).clamp(0, 1))
    views = views.lerp(_blurred(views), _uniform(views, -1.5, 1.0))
    views = views * _uniform(views, 0.95, 1.05, channels=3)
    return (views + _uniform(views, -0.01, 0.02).relu() * torch.randn_like(views[:1])).clamp(0, 1)


def mix(views: Tensor) -> Tensor:
    """Blends half of the views with a neighbour, so that teachers are asked about images new to them."""
    return views.lerp(views.roll(1, 0), _uniform(views, -0.5, 0.5).relu())


def resize(views: Tensor, side: int) -> Tensor:
    if views.shape[-1] == side:
        return views
    resized: Tensor = F.interpolate(views, size=(side, side), mode="bilinear", antialias=True)
    return resized


def _uniform(batch: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return torch.empty(len(batch), channels, 1, 1, device=batch.device).uniform_(low, high)


def _blurred(views: Tensor) -> Tensor:
    """A 3x3 mean, several times quicker on a CPU than `avg_pool2d`."""
    padded = F.pad(views, (1, 1, 1, 1), mode="replicate")
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    return (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / 9


def _reframe(pictures: Tensor) -> Tensor:
    count, _, height, width = pictures.shape
    field = _uniform(pictures, *FIELD_RANGE).flatten()
    centre, radius = _pigment(pictures)
    close = (radius * _uniform(pictures, 1.2, 2.2).flatten()).clamp_min(MIN_ZOOMED_FIELD)
    zoomed = (close < field) & (_uniform(pictures, 0, 1).flatten() < ZOOMED_SHARE)
    field = torch.where(zoomed, close, field)
    shift = centre * zoomed[:, None] + field[:, None] * _uniform(pictures, -0.25, 0.25, channels=2).flatten(1)

    angle = _uniform(pictures, 0, 2 * math.pi).flatten()
    mirror = _uniform(pictures, -1, 1).flatten().sign()
    stretch = (_uniform(pictures, -MAX_LOG_STRETCH, MAX_LOG_STRETCH) / 2).exp().flatten()
    cos, sin = field * angle.cos(), field * angle.sin()
    to_x = torch.stack([cos * mirror * stretch, -sin * stretch, shift[:, 0]], dim=1) * height / width
    to_y = torch.stack([sin * mirror / stretch, cos / stretch, shift[:, 1]], dim=1)
    grid = F.affine_grid(torch.stack([to_x, to_y], dim=1), [count, 3, height, height], align_corners=False)
    return F.grid_sample(pictures, grid, padding_mode="reflection", align_corners=False)


def _pigment(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """Each lesion's rough centre [batch, 2] and radius [batch], in half heights of the picture."""
    height, width = pictures.shape[-2:]
    left = (width - height) // 2
    level = F.adaptive_avg_pool2d(pictures[:, 1:, :, left : left + height], 24).mean(1).flatten(1)
    axis = torch.linspace(-1, 1, 24, device=pictures.device)
    places = torch.cartesian_prod(axis, axis).flip(1)
    in_circle = places.norm(dim=1) < 0.95  # corners are dark in many dermatoscopes
    places, level = places[in_circle], level[:, in_circle]
    depth = level.quantile(0.75, dim=1, keepdim=True) - level
    inside = (depth >= 0.4 * depth.amax(1, keepdim=True)).float()
    inside /= inside.sum(1, keepdim=True)
    centre = inside @ places
    spread = inside @ places.square().sum(1) - centre.square().sum(1)
    return centre, (2 * spread.clamp_min(0)).sqrt()


def _recolour(views: Tensor) -> Tensor:
    views = views ** _uniform(views, -0.2, 0.2).exp()
    views = views * _uniform(views, 0.8, 1.2) * _uniform(views, 0.9, 1.1, channels=3)
    views = views.mean((1, 2, 3), keepdim=True).lerp(views, _uniform(views, 0.8, 1.2))
    return views.mean(1, keepdim=True).lerp(views, _uniform(views, 0.7, 1.3)).clamp(0, 1)


def _darken_corners(views: Tensor) -> Tensor:
    """Many dermatoscopes leave a dark ring, which must not come to mean any diagnosis."""
    axis = torch.linspace(-1, 1, views.shape[-1], device=views.device)
    from_centre = torch.hypot(axis[:, None], axis[None, :])
    radius = _uniform(views, 0.95, 1.4) + 9 * (_uniform(views, 0, 1) > 0.2)
    return views * torch.sigmoid((radius - from_centre) * _uniform(views, 5, 60))
