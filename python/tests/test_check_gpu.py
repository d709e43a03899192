"""`gantry check` on right programs of other libraries. One that is not installed is skipped."""

import importlib.util
import json
import os
import subprocess
import sys
import textwrap

import pytest

import gantry

DRIVER = "real"

if gantry.Device.count() == 0:
    assert os.environ.get("GANTRY_REQUIRE_GPU") != "1", "a GPU is required"
    pytestmark = pytest.mark.skip("there is no GPU")

TRAINING = """
    import torch
    torch.manual_seed(1)
    torch.backends.cudnn.deterministic = True
    layers = [torch.nn.Conv2d(3, 16, 3), torch.nn.BatchNorm2d(16), torch.nn.ReLU()]
    net = torch.nn.Sequential(*layers, torch.nn.Flatten(), torch.nn.Linear(16 * 30 * 30, 64)).cuda()
    optimiser = torch.optim.Adam(net.parameters())
    for _ in range(2):
        with torch.autocast("cuda", torch.bfloat16):
            loss = net(torch.rand(64, 3, 32, 32, device="cuda")).square().mean()
        loss.backward()
        optimiser.step()
    print(f"{loss.item():.3f}")"""

COMPILED = """
    import torch
    f = torch.compile(lambda x: (x.sin() * 2).softmax(1), mode="reduce-overhead")
    x = torch.arange(100 * 333.0, device="cuda").reshape(100, 333)
    print([f(x).max().item() for _ in range(4)])"""

TRITON = """
    import torch, triton, triton.language as tl
    @triton.jit
    def double(x, n, BLOCK: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(x + i, 2 * tl.load(x + i, mask=i < n), mask=i < n)
    x = torch.ones(1000, device="cuda")
    double[(4,)](x, 1000, BLOCK=256)
    print(x.sum().item())"""

CUPY = """
    import cupy
    x = cupy.arange(10000, dtype=cupy.float32).reshape(100, 100)
    print(float(cupy.sort(x @ x.T).sum()), complex(cupy.fft.fft(x)[0, 0]))"""

NUMBA = """
    import numpy
    vars(numpy).setdefault("row_stack", numpy.vstack)  # Numba needs it, and NumPy 2.5 has none
    from numba import cuda
    @cuda.jit
    def double(x):
        if cuda.grid(1) < x.size:
            x[cuda.grid(1)] *= 2
    x = cuda.to_device(numpy.ones(1000))
    double[4, 256](x)
    print(x.copy_to_host().sum())"""

POOLS_OFF = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}


def checked(folder, module, code, variables):
    if importlib.util.find_spec(module) is None:
        pytest.skip(f"{module} is not installed")
    (folder / "program.py").write_text(textwrap.dedent(code))
    program = [sys.executable, "program.py"]
    options = {"cwd": folder, "env": os.environ | variables, "text": True, "capture_output": True}
    command = [sys.executable, "-m", "gantry", "check", "--json", "report.json", "--"]
    outcome = subprocess.run([*command, *program], check=False, **options)
    report = json.loads((folder / "report.json").read_text())
    return outcome, report, lambda: subprocess.run(program, check=True, **options).stdout


@pytest.mark.parametrize(
    ("module", "code", "variables"),
    [
        pytest.param("torch", TRAINING, {}, id="training"),
        pytest.param("torch", TRAINING, POOLS_OFF, id="training-with-sizes"),
        pytest.param("triton", COMPILED, {}, id="torch.compile"),
        pytest.param("triton", TRITON, POOLS_OFF, id="triton"),
        pytest.param("cupy", CUPY, {}, id="cupy"),
        pytest.param("numba", NUMBA, {}, id="numba"),
    ],
)
def test_a_right_program_has_no_finding_and_the_same_output(tmp_path, module, code, variables):
    outcome, report, output_alone = checked(tmp_path, module, code, variables)
    assert outcome.returncode == 0, outcome.stderr
    assert outcome.stdout == output_alone()
    assert report["launches"] > 0
    assert (report["unchecked"], report["doubtful"]) == (0, []), outcome.stderr


def test_an_overrun_of_a_tensor_is_found_once_the_pool_is_off(tmp_path):
    wrong = TRITON.replace("(x, 1000,", "(x, 1001,")
    outcome, report, _ = checked(tmp_path, "triton", wrong, {})
    assert "set PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync" in outcome.stderr
    outcome, report, _ = checked(tmp_path, "triton", wrong, POOLS_OFF)
    assert [(one["kernel"], one["kind"]) for one in report["findings"]] == [("double", "overrun")]
