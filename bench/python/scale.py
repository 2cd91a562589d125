"""Times what should not grow faster than its input: compiling long graphs, and finding a winner in a full database."""

import contextlib
import os
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tensmith as ts

# Each step has four ops, and constants of its own, so that no two kernels are equal.
STEPS = {
    "elementwise": "x = maximum(x * {0} + y, -{0}) - y",
    "reductions": "x = x * {0} - sum(x, 1, keepdims=True) + y",
    "matmuls": "x = maximum(x @ y * {0} + y, 0)",
}


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def compile_seconds(folder: Path, step: str, ops: int) -> float:
    steps = [step.format(1 + (ops + n) / 2**16) for n in range(ops // 4)]
    file = folder / "long.tsm"
    file.write_text("\n".join(["x = input(f32, [32, 32])", "y = input(f32, [32, 32])", *steps, "output(z=x)"]))
    x = np.zeros((32, 32), np.float32)
    return seconds_of(lambda: ts.load(file, threads=1, database=folder / "none.db")(x=x, y=x))


def add_trials(database: Path, problems: int, trials_each: int) -> None:
    """Copies the one problem there, with its winner and its first trial, as other sizes of its family."""
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        connection.executescript(f"""
            CREATE TEMP TABLE counter AS
              WITH RECURSIVE c(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM c LIMIT {max(problems, trials_each)})
              SELECT n FROM c;
            INSERT INTO problems SELECT n, n, device, threads, version, family, sizes, n
              FROM problems, counter WHERE id = 1 AND n BETWEEN 2 AND {problems};
            INSERT INTO winners SELECT n, config, value, default_value, objective, created
              FROM winners, counter WHERE problem = 1 AND n BETWEEN 2 AND {problems};
            INSERT INTO trials (problem, config, status, value, message, conditions)
              SELECT problems.id, config, status, value, '', conditions
              FROM trials, problems, counter WHERE trials.id = 1 AND n <= {trials_each};""")


def main(folder: Path) -> None:
    os.environ["XDG_CACHE_HOME"] = str(folder)
    sizes = (100, 1000, 10_000)
    print(f"{'compiling, us an op':24}", *(f"{ops:8}" for ops in sizes))
    for name, step in STEPS.items():
        print(f"{name:24}", *(f"{compile_seconds(folder, step, ops) / ops * 1e6:8.0f}" for ops in sizes), flush=True)

    database = folder / "results.db"
    ts.load("matmul:m=16,n=16,k=16", threads=1, database=database).tune(trials=2)

    def first_calls() -> list[float]:
        def first_call(m: int) -> float:
            a, b = np.zeros((m, 16), np.float32), np.zeros((16, 16), np.float32)
            return seconds_of(lambda: ts.load("matmul", m=m, n=16, k=16, threads=1, database=database)(a=a, b=b))

        return [statistics.median(first_call(m) for _ in range(21)) for m in (16, 24)]

    print(f"{'loading a kernel, ms':24}{'tuned':>9}{'nearest':>9}")
    print(f"{'2 trials':24}", *(f"{seconds * 1e3:8.2f}" for seconds in first_calls()))
    add_trials(database, 1000, 1000)
    print(f"{'a million trials':24}", *(f"{seconds * 1e3:8.2f}" for seconds in first_calls()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
