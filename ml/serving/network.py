"""The image model as it is served: the encoder's graph, then the heads'."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from ml.serving.cores import off_the_helper_core
from ml.serving.graphs import open_graph

ENCODER_GRAPH, HEADS_GRAPH = "encoder.onnx", "heads.onnx"
# After two runs overlap, others are likely to be decoding or storing, and need the other cores.
_CROWD_SECONDS = 0.1


class Output(NamedTuple):
    """For one image, before calibration."""

    logits: NDArray[np.float32]  # [members, passes, classes]
    distances: NDArray[np.float32]  # from the training images, for each part of the descriptor
    dermoscopy_logit: float
    embedding: NDArray[np.float32]  # what the heads read
    descriptor: NDArray[np.float32]  # [parts, width], the encoder's pooled tokens


class ImageNetwork:
    """Thread-safe. By default a lone image gets every core, and images that come together one each."""

    def __init__(self, folder: Path, *, threads: int | None = None) -> None:
        self._encoder = open_graph(folder / ENCODER_GRAPH, threads=threads)
        self._encoder_for_crowds = self._encoder if threads else open_graph(folder / ENCODER_GRAPH)
        self._heads = open_graph(folder / HEADS_GRAPH)
        self._alone = threading.Lock()
        self._crowded_until = 0.0

    def run(self, view: NDArray[np.uint8]) -> Output:
        with self._free_encoder() as encoder:
            embedding, dermoscopy_logit, descriptor, distances = encoder.run(None, {"pixels": view})
        (logits,) = self._heads.run(None, {"embedding": embedding})
        return Output(logits, distances[0], float(dermoscopy_logit[0]), embedding[0], descriptor[0])

    @contextmanager
    def _free_encoder(self) -> Iterator[InferenceSession]:
        if not self._alone.acquire(blocking=False):
            self._crowded_until = time.monotonic() + _CROWD_SECONDS
            yield self._encoder_for_crowds
            return
        try:
            if self._encoder is self._encoder_for_crowds or time.monotonic() < self._crowded_until:
                yield self._encoder_for_crowds
            else:
                with off_the_helper_core():
                    yield self._encoder
        finally:
            self._alone.release()
