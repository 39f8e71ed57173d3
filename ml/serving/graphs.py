"""Opening a graph in ONNX Runtime."""

from pathlib import Path

import onnxruntime

from ml.serving.cores import CORES, HELPER_CORE


def open_graph(path: Path, *, threads: int | None = 1) -> onnxruntime.InferenceSession:
    """`threads=None` uses every core; run it `off_the_helper_core`."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or CORES  # left to itself, it would count the host's
    if threads is None and HELPER_CORE is not None:
        options.add_session_config_entry("session.intra_op_thread_affinities", str(HELPER_CORE + 1))
    # Just long enough to bridge two operators. Longer spinning takes a core from the rest of the request.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "30")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
