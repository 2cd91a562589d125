"""Times whole models beside ONNX Runtime and OpenVINO, in turn, and compares their outputs."""

import argparse
import functools
import pickle
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

# Importing OpenVINO's converter, which is not needed here, would send it telemetry.
# ruff: noqa: E402
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]

import numpy as np
import onnxruntime
import openvino

import tensmith as ts

sys.path.append(str(Path(__file__).parents[1] / "python"))
from timing import race

TOKENS = 128
TOLERANCE = 1e-4
USES = (
    "import tensmith; tensmith.load(file, threads=threads)(**inputs)",
    "import onnxruntime as rt; options = rt.SessionOptions(); options.intra_op_num_threads = threads;"
    "rt.InferenceSession(file, options).run(None, inputs)",
)


def inputs_for(session: Any) -> dict[str, Any]:
    random = np.random.default_rng(0)
    if (image := session.get_inputs()[0]).type == "tensor(float)":
        return {image.name: random.standard_normal(image.shape, np.float32)}
    ones = np.ones((1, TOKENS), np.int64)
    return {"input_ids": random.integers(1000, 30000, (1, TOKENS)), "attention_mask": ones, "token_type_ids": 0 * ones}


def peak_megabytes(use: str, file: Path, threads: int, inputs: dict[str, Any]) -> float:
    """Of a new process that loads the model and runs it."""
    script = f"""
import pickle, re, sys
file, threads, inputs = pickle.load(sys.stdin.buffer)
{use}
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    given = pickle.dumps((file, threads, inputs))
    return (
        int(subprocess.run([sys.executable, "-c", script], input=given, capture_output=True, check=True).stdout) / 1e3
    )


def compare(file: Path, threads: int, budget: float, settings: dict[str, str]) -> tuple[float, float]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its threads spin within a run, but not on into the rival's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file, options)
    inputs = inputs_for(session)

    start = time.perf_counter()
    model = ts.load(file, threads=threads, **settings)
    model(**inputs)
    first_call = time.perf_counter() - start
    if budget:
        model.tune(budget=budget, **inputs)
    pairs = zip(model(**inputs).values(), session.run(None, inputs), strict=True)
    error = max(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) for ours, theirs in pairs)
    if not error < TOLERANCE:
        sys.exit(f"{file}: the outputs differ by {error:.1e} of their norm")

    # On a CPU that has bf16, OpenVINO would use it unasked.
    hints = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    shaped = openvino.Core().read_model(file)
    shaped.reshape({name: list(value.shape) for name, value in inputs.items()})
    request = openvino.Core().compile_model(shaped, "CPU", hints).create_infer_request()
    ours, runtime, vino = race(
        {
            "ours": functools.partial(model, **inputs),
            "ONNX Runtime": lambda: session.run(None, inputs),
            "OpenVINO": lambda: request.infer(inputs, share_inputs=True, share_outputs=True),
        },
        rounds=25,
    ).values()
    print(
        f"{file.stem:14}{ours * 1e3:10.2f}{runtime / ours:13.2f}x{vino / ours:9.2f}x{error:12.1e}{first_call:15.2f}",
        "" if budget else "{:8.0f}{:8.0f}".format(*(peak_megabytes(use, file, threads, inputs) for use in USES)),
        flush=True,
    )
    return runtime / ours, vino / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--budget", type=float, default=0, help="seconds of tuning for each model")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting for each model")
    arguments = parser.parse_args()
    settings = dict(setting.split("=", 1) for setting in arguments.set)
    print(f"{arguments.threads} thread(s), tuned for {arguments.budget:g} s")
    print(f"ONNX Runtime {onnxruntime.__version__}, OpenVINO {openvino.__version__}")
    print(
        f"{'':14}{'ours, ms':>10}{'ONNX Runtime':>14}{'OpenVINO':>10}{'difference':>12}{'first call, s':>15}",
        "" if arguments.budget else "peak MB: ours, ONNX Runtime's",
    )
    ratios = [compare(file, arguments.threads, arguments.budget, settings) for file in arguments.files]
    runtime, vino = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"{'geometric mean':24}{runtime:13.2f}x{vino:9.2f}x")


if __name__ == "__main__":
    main()
