"""Data on a GPU, with the host harness for the GPU and stand-ins for CuPy and PyTorch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD

HERE = Path(__file__).parent


def test_it_goes_in_and_results_stay_there(tmp_path):
    if not (BUILD / "harness").exists():
        pytest.skip("the CUDA back end was not built")
    package = tmp_path / "rankfold"
    shutil.copytree(HERE.parents[1] / "python" / "rankfold", package)
    (package / "lib").mkdir()
    shutil.copy(BUILD / "lib" / "librankfold.so.0", package / "lib")
    (package / "lib" / "rankfold").symlink_to(BUILD / "lib" / "rankfold")
    (package / "lib" / "librankfold_cuda.so").symlink_to(BUILD / "harness" / "librankfold_cuda_on_host.so")
    environment = {
        "PYTHONPATH": f"{tmp_path}:{HERE / 'stand_ins'}",
        "RANKFOLD_HARNESS": str(BUILD / "harness" / "libcuda_host.so"),
        "LD_LIBRARY_PATH": f"{BUILD / 'harness'}:{BUILD / 'lib' / 'rankfold'}",
    }
    command = [sys.executable, HERE / "gpu_data.py", "cupy", "torch"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.stdout == "cupy 4 forms agree\ntorch 2 forms agree\n", done.stderr
