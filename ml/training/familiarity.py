"""How far an image lies from the training images, by Mahalanobis distance."""

import torch
from torch import Tensor, nn

SHRINKAGE = 0.01


class Familiarity(nn.Module):
    """One Gaussian for each part of the encoder's descriptor."""

    def __init__(self, width: int, parts: int = 3) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(parts, 1, width))
        self.whitening = nn.Buffer(torch.zeros(parts, width, width))

    def fit(self, descriptors: Tensor) -> None:
        """`descriptors` is [images, parts, width]."""
        for part, rows in enumerate(descriptors.double().unbind(1)):
            variances, axes = torch.linalg.eigh(rows.T.cov())
            self.centre[part] = rows.mean(0)
            self.whitening[part] = axes * (variances + SHRINKAGE * variances.mean()).rsqrt()

    def forward(self, descriptors: Tensor) -> Tensor:
        """[images, parts, width] to distances [images, parts]."""
        whitened = (descriptors.transpose(0, 1) - self.centre) @ self.whitening
        return whitened.square().mean(2).sqrt().T
