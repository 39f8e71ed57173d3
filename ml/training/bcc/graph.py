"""Exporting the network with its evolved weights."""

from pathlib import Path

import torch
from torch import Tensor, nn

from ml.serving.bcc.spec import GRAPH_INPUT, GRAPH_OUTPUT
from ml.training.bcc.network import forward, layers
from ml.training.onnx_graph import export_graph


class _Evolved(nn.Module):
    def __init__(self, weights: Tensor) -> None:
        super().__init__()
        self.weights = nn.Buffer(weights)

    def forward(self, inputs: Tensor) -> Tensor:
        return forward(self.weights, inputs)


def write_graph(weights: Tensor, path: Path) -> None:
    example = torch.zeros(2, layers(weights).hidden.shape[1])
    export_graph(_Evolved(weights), {GRAPH_INPUT: example}, [GRAPH_OUTPUT], path, any_rows=True)
