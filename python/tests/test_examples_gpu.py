"""The command on files of PyTorch's own, and the example that tunes a layer norm."""

import os
import subprocess
import sys

import pytest
from support import CHECKOUT

import gantry

DRIVER = "real"

if gantry.Device.count() == 0:
    assert os.environ.get("GANTRY_REQUIRE_GPU") != "1", "a GPU is required"
    pytestmark = pytest.mark.skip("there is no GPU")


def python_in_folder(folder, *arguments):
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, check=False
    )


def test_the_layer_norm_is_tuned_over_five_shapes_and_launched(tmp_path):
    pytest.importorskip("safetensors.torch")
    outcome = python_in_folder(tmp_path, CHECKOUT / "tools/examples/layer_norm/tune_and_launch.py")
    print(outcome.stdout)
    assert outcome.returncode == 0, outcome.stderr
    assert outcome.stdout.count("24 of 24 variants tried") == 5
    assert outcome.stdout.count("matches the CPU") == 5
    assert "such as" not in outcome.stdout
    assert "at 5 sizes" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("element", "dtype"), [("__nv_bfloat16", "bfloat16"), ("__nv_fp8_e4m3", "float8_e4m3fn")]
)
def test_the_line_for_a_wrong_type_gives_a_file_that_works(tmp_path, monkeypatch, element, dtype):
    tensors, torch = pytest.importorskip("safetensors.torch"), pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.cu").write_text(f"""#include <cuda_fp8.h>
        __global__ void k(const {element}* x, {element}* y) {{
            y[threadIdx.x] = {element}(2 * float(x[threadIdx.x]));
        }}""")
    tensors.save_file({"x": torch.arange(8.0)}, "a.safetensors")

    def run(file):
        arguments = ["run", "k.cu", "k", f"in:{file}", "out:a.safetensors:8", "--block", "8"]
        return python_in_folder(tmp_path, "-m", "gantry", *arguments)

    exec(run("a.safetensors").stderr.splitlines()[-1], {})
    outcome = run(f"a-x-{dtype}.safetensors")
    assert outcome.returncode == 0, outcome.stderr
    saved = tensors.load_file("a.safetensors")
    assert saved["y"].dtype == getattr(torch, dtype)
    assert torch.equal(saved["y"].float(), 2 * saved["x"])
