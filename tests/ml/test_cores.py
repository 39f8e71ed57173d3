import os
import subprocess
import sys

import pytest

from ml.serving.cores import container_limit

THREADS = """
import os
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
from ml.serving.bundle import load_bundle
from ml.serving.graphs import open_graph
graph = open_graph(load_bundle().folder / "heads.onnx", threads=None)
print(graph.get_session_options().intra_op_num_threads)
"""


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, None),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_a_containers_limit_is_read(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert container_limit(tmp_path) == cores


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
@pytest.mark.parametrize(("setting", "threads"), [("", 1), ("3", 3)])
def test_on_one_core_the_model_takes_one_thread_unless_told(setting, threads):
    environment = os.environ | {"LESIONWISE_CORES": setting}
    assert int(subprocess.check_output([sys.executable, "-c", THREADS], env=environment)) == threads
