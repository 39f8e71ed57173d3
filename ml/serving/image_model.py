"""A bundle's encoders as one model of a view: the quick one, then the others unless it is sure of cancer."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ml.schemas.assessment import ImageResult
from ml.serving.emcd import Calibration, summarise
from ml.serving.network import ImageNetwork, Output
from ml.serving.orientation import standard_way_round

# From this risk the quick encoder answers alone. It never clears a lesion alone.
SETTLED_RISK = 0.96


class ImageModel:
    """Thread-safe."""

    def __init__(self, networks: Sequence[ImageNetwork], calibration: Calibration) -> None:
        self.networks = networks
        self.calibration = calibration

    def look_at(self, pixels: NDArray[np.uint8]) -> "Look":
        return Look(self, standard_way_round(pixels))

    def cancer_risk(self, pixels: NDArray[np.uint8]) -> float:
        """By every encoder and without turning the view, so that it changes smoothly with the pixels."""
        return summarise([network.run(pixels) for network in self.networks], self.calibration).cancer_risk


class Look:
    """What the model makes of one view. The slower encoders run only when their answer is asked for."""

    def __init__(self, model: ImageModel, pixels: NDArray[np.uint8]) -> None:
        self._model, self._pixels = model, pixels
        self._quick_output = model.networks[0].run(pixels)
        self.quick_result = summarise([self._quick_output], model.calibration)

    @cached_property
    def result(self) -> ImageResult:
        return summarise(self._outputs, self._model.calibration) if self._outputs[1:] else self.quick_result

    @property
    def is_dermoscopy(self) -> bool:
        return self._shows_dermoscopy(self._outputs)

    @cached_property
    def _outputs(self) -> list[Output]:
        outputs = [self._quick_output]
        if self.quick_result.cancer_risk >= SETTLED_RISK and self._shows_dermoscopy(outputs):
            return outputs
        return outputs + [network.run(self._pixels) for network in self._model.networks[1:]]

    def _shows_dermoscopy(self, outputs: list[Output]) -> bool:
        return dermoscopy_logit(outputs) >= self._model.calibration.min_dermoscopy_logit


def dermoscopy_logit(outputs: Sequence[Output]) -> float:
    return sum(output.dermoscopy_logit for output in outputs) / len(outputs)
