"""Writing the network as ONNX. Built node by node: PyTorch's exporter records paths and stack traces."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from ml.bcc.network import layers
from ml.bcc.spec import GRAPH_INPUT, GRAPH_OUTPUT


def write_graph(weights: Tensor, path: Path) -> None:
    hidden, hidden_bias, output, output_bias = layers(weights)
    constants = {
        "hidden": hidden,
        "hidden_bias": hidden_bias,
        "output": output,
        "output_bias": output_bias - output.sum() / 2,
    }
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", [GRAPH_INPUT, "hidden", "hidden_bias"], ["sums"], transB=1),
            helper.make_node("Sigmoid", ["sums"], ["units"]),
            helper.make_node("MatMul", ["units", "output"], ["weighted"]),
            helper.make_node("Add", ["weighted", "output_bias"], [GRAPH_OUTPUT]),
        ],
        "bcc",
        [helper.make_tensor_value_info(GRAPH_INPUT, TensorProto.FLOAT, ["rows", hidden.shape[1]])],
        [helper.make_tensor_value_info(GRAPH_OUTPUT, TensorProto.FLOAT, ["rows"])],
        [numpy_helper.from_array(value.numpy(), name) for name, value in constants.items()],
    )
    onnx.save(helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
