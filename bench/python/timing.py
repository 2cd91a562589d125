"""Timing rivals in turn, so that a machine whose speed drifts treats them alike."""

import statistics
import time
from collections.abc import Callable
from typing import Any

ROUNDS = 5
SECONDS_PER_ROUND = 0.02
# Long enough for the last rival's threads to stop spinning.
SECONDS_OF_REST = 0.01


def seconds_of(action: Callable[[], Any], calls: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        action()
    return (time.perf_counter() - start) / calls


def race(rivals: dict[str, Callable[[], Any]], rounds: int = ROUNDS) -> dict[str, float]:
    """The seconds of one call: the lowest of each round's median."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, action in rivals.items():
            time.sleep(SECONDS_OF_REST)
            once = min(seconds_of(action) for _ in range(2))
            calls = max(int(SECONDS_PER_ROUND / 5 / once), 1)
            samples = 5 if once < SECONDS_PER_ROUND else 1
            best[name] = min(best[name], statistics.median(seconds_of(action, calls) for _ in range(samples)))
    return best
