"""One encoder as it is served: its graph, then that of its heads."""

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

# After two runs overlap, others are likely to be decoding or storing, and need the other cores.
_CROWD_SECONDS = 0.1


class GraphNames(NamedTuple):
    encoder: str
    heads: str


def graph_names(index: int) -> GraphNames:
    """The files of a bundle's encoder. Index 0 is the quick one."""
    suffix = f"-{index + 1}" if index else ""
    return GraphNames(f"encoder{suffix}.onnx", f"heads{suffix}.onnx")


class Output(NamedTuple):
    """For one image, before calibration."""

    logits: NDArray[np.float32]  # [members, passes, classes]
    distances: NDArray[np.float32]  # from the training images, for each part of the descriptor
    dermoscopy_logit: float
    embedding: NDArray[np.float32]  # what the heads read
    descriptor: NDArray[np.float32]  # [parts, width], the encoder's pooled tokens


class ImageNetwork:
    """Thread-safe. By default a lone image gets every core, and images that come together one each."""

    def __init__(self, folder: Path, index: int = 0, *, threads: int | None = None) -> None:
        names = graph_names(index)
        self._encoder = open_graph(folder / names.encoder, threads=threads)
        self._encoder_for_crowds = self._encoder if threads else open_graph(folder / names.encoder)
        self._heads = open_graph(folder / names.heads)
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


def open_networks(folder: Path, encoders: int, *, threads: int | None = None) -> list[ImageNetwork]:
    return [ImageNetwork(folder, index, threads=threads) for index in range(encoders)]
