"""The image model as it is served: the encoder's graph, then the heads'."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.graphs import open_graph

ENCODER_GRAPH, HEADS_GRAPH = "encoder.onnx", "heads.onnx"


class Output(NamedTuple):
    """For one image, before calibration."""

    logits: NDArray[np.float32]  # [members, passes, classes]
    distances: NDArray[np.float32]  # from the training images, for each part of the descriptor
    dermoscopy_logit: float
    embedding: NDArray[np.float32]  # what the heads read
    descriptor: NDArray[np.float32]  # [parts, width], the encoder's pooled tokens


class ImageNetwork:
    def __init__(self, folder: Path, *, threads: int | None = None) -> None:
        self._encoder = open_graph(folder / ENCODER_GRAPH, threads=threads)
        self._heads = open_graph(folder / HEADS_GRAPH)

    def run(self, view: NDArray[np.uint8]) -> Output:
        embedding, dermoscopy_logit, descriptor, distances = self._encoder.run(None, {"pixels": view})
        (logits,) = self._heads.run(None, {"embedding": embedding})
        return Output(logits, distances[0], float(dermoscopy_logit[0]), embedding[0], descriptor[0])
