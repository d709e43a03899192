"""Tunes a layer norm over five shapes in one command, and launches the best variant for each.

It needs PyTorch and safetensors, and writes its files to the working folder.
"""

import pathlib
import subprocess
import sys

import safetensors.torch
import torch

import gantry

SOURCE = pathlib.Path(__file__).with_name("layer_norm.cu")
SHAPES = [(32768, 256), (16384, 768), (8192, 2048), (2048, 8192), (256, 32768)]

tensors = {}
for rows, columns in SHAPES:
    x, weight = torch.randn(rows, columns).bfloat16(), torch.rand(columns).bfloat16()
    on_cpu = torch.nn.functional.layer_norm(x.float(), [columns], weight.float())
    tensors |= {f"x{columns}": x, f"weight{columns}": weight, f"y{columns}": on_cpu}
safetensors.torch.save_file(tensors, "data.safetensors")

shapes = ",".join(f"{rows}x{columns}" for rows, columns in SHAPES)
arguments = f"""layer_norm
    in:data.safetensors:x{{COLS}} in:data.safetensors:weight{{COLS}} zeros:ROWSxCOLS COLS
    --size ROWS,COLS={shapes} --grid ROWS --param VECTOR=1,2,4,8 --blocks 32..1024*2
    --expect data.safetensors:y{{COLS}} --html report.html"""
subprocess.run([sys.executable, "-m", "gantry", "tune", SOURCE, *arguments.split()], check=True)

results = gantry.TuningResults.read("tuning.json")
for rows, columns in SHAPES:
    best = results.best(SOURCE, "layer_norm", {"ROWS": rows, "COLS": columns})
    assert best is not None
    x, weight = tensors[f"x{columns}"].cuda(), tensors[f"weight{columns}"].cuda()
    y = torch.empty_like(x)
    best.load().launch(best.config(), x, weight, y, columns)
    torch.testing.assert_close(y.cpu().float(), tensors[f"y{columns}"], rtol=0.01, atol=1e-4)
    variant = f"VECTOR={best.value('VECTOR')} block={best.value('block')}"
    print(f"{rows} x {columns}: {variant} takes {best.microseconds:.1f} µs, and matches the CPU")
