"""Times drawn cases against their best peer, and lists the worst."""

import argparse
import functools
import os
import statistics
import tempfile
from pathlib import Path
from typing import Any

os.environ["JAX_ENABLE_X64"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(len(os.sched_getaffinity(0)))
# Or its idle threads would spin into the next rival's turn.
os.environ["OPENBLAS_THREAD_TIMEOUT"] = "23"

import jax
import numpy as np
from drawn import Case, draw
from interfaces import INTERFACES, Action, numpy_script
from timing import race

import tensmith as ts


def peers_for(case: Case, arrays: list[Any]) -> dict[str, Action]:
    """JAX has only row-major arrays, so it takes no part in the other cases."""
    peers: dict[str, Action] = {"NumPy": functools.partial(case.function(), *arrays)}
    if all(array.flags.c_contiguous for array in arrays):
        compiled, placed = jax.jit(case.function(jax.numpy)), list(map(jax.device_put, arrays))
        peers["JAX"] = lambda: compiled(*placed).block_until_ready()
    return peers


def compare(case: Case, through: list[str], budget: float, folder: Path) -> dict[str, tuple[float, str]]:
    """For each interface, its speed as a multiple of its rival's, and the rival."""
    arrays = case.arrays()
    ours: dict[str, Action] = {"python": functools.partial(ts.jit(case.function()), *arrays)}
    result = ours["python"]()
    for name in through:
        ours[name] = INTERFACES[name](case, arrays, np.empty_like(result), folder)
    if budget:
        tuned = ts.jit(case.function(), database=folder / "tuned.db")
        tuned.tune(*arrays, budget=budget, progress=False)
        ours["tuned"] = functools.partial(tuned, *arrays)

    peers = peers_for(case, arrays)
    expected = peers["NumPy"]()
    for action in ours.values():
        np.testing.assert_allclose(action(), expected, atol=1e-2 * abs(expected).max() * (expected.dtype.kind in "fc"))
    processes = {"command": ours.pop("command"), "script": numpy_script(case, folder)} if "command" in ours else {}
    times = race(ours | peers) | race(processes, rounds=1)

    def ratios() -> dict[str, tuple[float, str]]:
        pairs = {name: (name, min(peers, key=times.__getitem__)) for name in ours}
        pairs |= {"command": ("command", "script")} if processes else {}
        pairs |= {"tuning": ("tuned", "python")} if budget else {}
        return {name: (times[rival] / times[mine], rival) for name, (mine, rival) in pairs.items()}

    # Equal kernels can differ by a quarter in five rounds, so a seeming loss gets more, for all sides alike.
    if min(ratios().values())[0] < 0.9:
        times |= {name: min(times[name], seconds) for name, seconds in race(ours | peers, rounds=20).items()}
    return ratios()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=6, help="cases of each kernel")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=[], help="interfaces besides Python")
    parser.add_argument("--budget", type=float, default=0, help="seconds of tuning for each case")
    parser.add_argument("--worst", type=int, default=20, help="how many cases to list")
    arguments = parser.parse_args()
    results: dict[str, list[tuple[float, str, str]]] = {}
    for case in draw(arguments.seed, arguments.rounds):
        with tempfile.TemporaryDirectory() as folder:
            for name, outcome in compare(case, arguments.through, arguments.budget, Path(folder)).items():
                results.setdefault(name, []).append((*outcome, str(case)))
    for name, outcomes in results.items():
        for ratio, rival, label in sorted(outcomes)[: arguments.worst]:
            print(f"{label} {ratio:6.2f}x {rival}")
        ratios = [outcome[0] for outcome in outcomes]
        mean, losses = statistics.geometric_mean(ratios), sum(ratio < 0.8 for ratio in ratios)
        print(f"{name}: {len(ratios)} cases, geometric mean {mean:.2f}x, {losses} under 0.8x\n")


if __name__ == "__main__":
    main()
