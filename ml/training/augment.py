"""Random views of a batch, made on its own device. Views are floats from 0 to 1, [batch, 3, side, side]."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F


def centre_views(pictures: Tensor) -> Tensor:
    height, width = pictures.shape[-2:]
    left = (width - height) // 2
    return pictures[..., left : left + height] / 255


def random_views(pictures: Tensor) -> Tensor:
    """The same lesions as another dermatoscope, held another way, might show them."""
    return _darken_corners(_recolour(_reframe(pictures / 255)))


def recapture(views: Tensor) -> Tensor:
    """Changes of white balance, sharpness and grain that must not change the answer."""
    blurred = F.avg_pool2d(views, 3, stride=1, padding=1, count_include_pad=False)
    views = views + _uniform(views, -1.0, 1.5) * (views - blurred)
    views = views * _uniform(views, 0.95, 1.05, channels=3)
    return (views + _uniform(views, -0.01, 0.02).relu() * torch.randn_like(views)).clamp(0, 1)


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


def _reframe(pictures: Tensor) -> Tensor:
    count, _, height, width = pictures.shape
    angle = _uniform(pictures, 0, 2 * math.pi).flatten()
    field = _uniform(pictures, 0.65, 1.25).flatten()
    mirror = _uniform(pictures, -1, 1).flatten().sign()
    shift_x, shift_y = _uniform(pictures, -0.2, 0.2, channels=2).flatten(1).unbind(1)
    cos, sin = field * angle.cos(), field * angle.sin()
    to_x = torch.stack([cos * mirror, -sin, shift_x], dim=1) * height / width
    to_y = torch.stack([sin * mirror, cos, shift_y], dim=1)
    grid = F.affine_grid(torch.stack([to_x, to_y], dim=1), [count, 3, height, height], align_corners=False)
    return F.grid_sample(pictures, grid, padding_mode="reflection", align_corners=False)


def _recolour(views: Tensor) -> Tensor:
    views = views ** _uniform(views, -0.2, 0.2).exp()
    views = views * _uniform(views, 0.8, 1.2) * _uniform(views, 0.9, 1.1, channels=3)
    views = views.mean((1, 2, 3), keepdim=True).lerp(views, _uniform(views, 0.8, 1.2))
    return views.mean(1, keepdim=True).lerp(views, _uniform(views, 0.7, 1.3)).clamp(0, 1)


def _darken_corners(views: Tensor) -> Tensor:
    """Many dermatoscopes leave a black ring, which must not come to mean any diagnosis."""
    axis = torch.linspace(-1, 1, views.shape[-1], device=views.device)
    from_centre = torch.hypot(axis[:, None], axis[None, :])
    radius = _uniform(views, 0.85, 1.35) + 9 * (_uniform(views, 0, 1) > 0.15)
    return views * torch.sigmoid((radius - from_centre) * _uniform(views, 10, 80))
