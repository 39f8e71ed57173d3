"""Opening a graph in ONNX Runtime."""

from pathlib import Path

import onnxruntime


def open_graph(path: Path, *, threads: int | None = 1) -> onnxruntime.InferenceSession:
    """`threads=None` uses every core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    # Otherwise idle workers spin after each run, and take a core from the rest of the request.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
