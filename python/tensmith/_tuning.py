"""What tuning a function and tuning a loaded problem share: the options, and the progress bar."""

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _ray
from ._errors import InputError

SETTINGS = ("budget", "trials", "seed", "strategy", "space", "progress", "shard", "ray")


def compile_options(
    threads: int | None, database: str | os.PathLike[str] | None, device: str = "cpu"
) -> _core.CompileOptions:
    if threads is not None and threads < 1:
        raise InputError(f"threads must be 1 or more, not {threads}")
    options = _core.CompileOptions()
    options.threads = threads or 0
    options.device = "" if device == "cpu" else device
    if database is not None:
        options.database = database
    return options


def input_like(value: Any, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
    """A user's value as an input to check kernels on. One whose length varies is repeated up to the longest."""
    array = np.asarray(value, dtype)
    for axis, extent in enumerate(shape):
        if array.shape[axis] != extent:
            array = array.take(np.arange(extent), axis, mode="wrap")
    return array


class ProgressBar:
    """One line on stderr that redraws itself, which terminals and notebooks both can."""

    SECONDS_BETWEEN_DRAWS = 0.1

    def __init__(self, is_shown: bool | None, on_trial: Callable[[_core.TrialReport], None] | None = None) -> None:
        self.trial = on_trial or (lambda _: None)
        in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._is_shown = (
            (in_notebook or (sys.stderr is not None and sys.stderr.isatty())) if is_shown is None else is_shown
        )
        self._drawn_at = 0.0
        self._width = 0

    def progress(self, progress: _core.TuneProgress) -> None:
        if self._is_shown and time.monotonic() - self._drawn_at > self.SECONDS_BETWEEN_DRAWS:
            self._drawn_at = time.monotonic()
            self._draw(progress.bar(shutil.get_terminal_size().columns - 1))

    def notice(self, text: str) -> None:
        if self._is_shown:
            self.clear()
            print(text, file=sys.stderr)

    def clear(self) -> None:
        if self._width:
            self._draw("")

    def _draw(self, line: str) -> None:
        print(f"\r{line:{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._width = len(line)


def tune_options(
    place: _core.CompileOptions,
    *,
    budget: float | None = None,
    trials: int | None = None,
    seed: int = 0,
    strategy: str = "",
    space: str = "",
    shard: tuple[int, int] = (0, 1),
    repeats: int | None = None,
    timeout: float | None = None,
) -> _core.TuneOptions:
    for name, amount in (("budget", budget), ("trials", trials)):
        if amount is not None and not (isinstance(amount, (int, float)) and amount > 0):
            raise InputError(f"{name} must be a number above 0, not {amount!r}")
    options = _core.TuneOptions()
    options.budget, options.trials, options.seed, options.strategy = budget, trials, seed, strategy
    options.database, options.threads, options.device = place.database, place.threads, place.device
    options.space, options.repeats, options.timeout = space, repeats, timeout
    options.set_shard(*shard)
    return options


def tune(
    subject: _core.Subject,
    place: _core.CompileOptions,
    inputs: dict[str, Any],
    *,
    progress: bool | None = None,
    ray: _ray.Ray | None = None,
    cluster: _ray.Cluster | None = None,
    on_trial: Callable[[_core.TrialReport], None] | None = None,
    **settings: Any,
) -> _core.TuneResult:
    options = tune_options(place, **settings)
    bar = ProgressBar(progress, on_trial)
    with contextlib.ExitStack() as stack:
        stack.callback(bar.clear)
        if ray is not None:
            cluster = stack.enter_context(_ray.attach(ray, _core.resolve_threads(place.threads)))
        return _core.tune(subject, options, inputs, bar, cluster)
