"""Tunes eight kernels with TVM's MetaSchedule and with Tensmith, on one thread, and times the winners in turn."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ["TVM_NUM_THREADS"] = "1"

import numpy as np
import tvm
from tvm.ir.utils import derived_object
from tvm.s_tir import meta_schedule

import tensmith as ts
from kernels import KERNELS

sys.path.append(str(Path(__file__).parents[1] / "python"))
from timing import race

TARGET = tvm.target.Target({"kind": "llvm", "mcpu": tvm.target.codegen.llvm_get_system_cpu(), "num-cores": 1})


def search(function: Any, folder: Path, seconds: float) -> None:
    """MetaSchedule counts trials, not time, so it is stopped after the first batch that ends past the deadline."""
    start = time.perf_counter()

    @derived_object
    class Deadline(meta_schedule.measure_callback.PyMeasureCallback):  # type: ignore[misc]
        def apply(self, *_: Any) -> None:
            if time.perf_counter() - start > seconds:
                raise TimeoutError

    callbacks = [*meta_schedule.MeasureCallback.create("default"), Deadline()]
    try:
        meta_schedule.tune_tir(
            function,
            TARGET,
            str(folder),
            max_trials_global=10**6,
            num_trials_per_iter=32,
            # Its builder's start counts against the limit on a build, and can take most of the usual 30 s.
            builder=meta_schedule.builder.LocalBuilder(timeout_sec=120),
            measure_callbacks=callbacks,
            num_tuning_cores=len(os.sched_getaffinity(0)),
        )
    except RuntimeError:  # what TVM makes of any exception in a callback
        if time.perf_counter() - start < seconds:
            raise
    (folder / "seconds").write_text(f"{time.perf_counter() - start:.0f}")


def compare(name: str, function: Any, folder: Path, budget: float) -> float:
    records = meta_schedule.database.JSONDatabase(work_dir=str(folder))
    schedule = meta_schedule.tir_integration.compile_tir(records, function, TARGET)
    theirs = tvm.compile(schedule.mod, TARGET).jit()["main"]
    with tempfile.TemporaryDirectory() as scratch:
        ours = ts.load(name, threads=1, database=f"{scratch}/results.db")
        random = np.random.default_rng(0)
        tensors = {key: tvm.runtime.tensor(random.random(shape, dtype)) for key, (dtype, shape) in ours.inputs.items()}
        inputs = {key: np.from_dlpack(tensor) for key, tensor in tensors.items()}
        ours.tune(budget=budget)
        (expected,) = ours(**inputs).values()
    arguments = [*tensors.values(), tvm.runtime.tensor(np.zeros_like(expected))]
    theirs(*arguments)
    np.testing.assert_allclose(arguments[-1].numpy(), expected, rtol=1e-4, atol=1e-5)

    inputs["out"] = np.from_dlpack(arguments[-1])
    mine, other = race({"ours": lambda: ours(**inputs), "theirs": lambda: theirs(*arguments)}).values()
    searched = (folder / "seconds").read_text()
    print(
        f"{name:12}{mine * 1e6:12.2f}{other * 1e6:12.2f}{other / mine:8.2f}x{len(records):12}{searched:>10}", flush=True
    )
    return other / mine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps TVM's results; a kernel that has some is not searched again")
    parser.add_argument("--budget", type=float, default=10, help="Tensmith's seconds; 0 only lets TVM search")
    parser.add_argument("--tvm-budget", type=float, default=300)
    arguments = parser.parse_args()
    functions = {}
    for kernel in KERNELS:
        name = kernel.__name__
        inputs = [tvm.te.placeholder(shape, dtype.name) for dtype, shape in ts.load(name).inputs.values()]
        functions[name] = tvm.te.create_prim_func([*inputs, kernel(*inputs)])
    for name, function in functions.items():
        if not (arguments.folder / name / "seconds").exists():
            search(function, arguments.folder / name, arguments.tvm_budget)
    if arguments.budget:
        print(f"{'':12}{'ours, us':>12}{'TVM, us':>12}{'speed':>9}{'its trials':>12}{'seconds':>10}")
        ratios = [compare(name, f, arguments.folder / name, arguments.budget) for name, f in functions.items()]
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, least {min(ratios):.2f}x")


if __name__ == "__main__":
    main()
