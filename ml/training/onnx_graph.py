"""Writing a PyTorch module as one self-contained ONNX file."""

from pathlib import Path

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

OPSET = 20


def export_graph(
    model: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path, *, any_rows: bool = False
) -> None:
    program = torch.onnx.export(
        model.eval(),
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=[{0: "rows"}] * len(inputs) if any_rows else None,
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    # The exporter records stack traces, with the paths of this machine.
    ClearMetadataAndDocStringPass()(program.model)
    program.save(path, external_data=False)
