"""ts.tune_kernel: Kernel Tuner's call, with its arguments and its results."""

import inspect
import json
import math
import os
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from . import _core, _tuning
from . import _kernel_source as source
from ._errors import InputError
from ._kernel_cache import Cache
from ._space import Config, Constraint, Space, plain

# Tensmith's learned search stands in for these.
OTHER_STRATEGIES = (
    *("adaptive_tabu_greywolf", "basinhopping", "bayes_opt", "diff_evo", "dual_annealing", "firefly_algorithm"),
    *("genetic_algorithm", "greedy_ils", "greedy_mls", "hybrid_vndx", "minimize", "mls", "ordered_greedy_mls", "pso"),
    *("pyatf_strategies", "simulated_annealing", "skopt"),
)


def _search_settings(strategy: str | None, options: Mapping[str, Any], configurations: int) -> dict[str, Any]:
    settings = {"budget": options.get("time_limit"), "trials": options.get("max_fevals")}
    if strategy in ("brute_force", "random_sample") and settings["trials"] is None:
        settings["trials"] = math.ceil(
            configurations * (1 if strategy == "brute_force" else options.get("fraction", 0.1))
        )
    names = {"brute_force": "exhaustive", "random_sample": "random", **dict.fromkeys(OTHER_STRATEGIES, "")}
    return settings | {"strategy": names.get(strategy or "", strategy or "")}


def _verifier(verify: Callable[..., Any], arguments: Sequence[Any], answer: Any, atol: float) -> Callable[..., bool]:
    keywords = {"atol": atol} if "atol" in inspect.signature(verify).parameters else {}

    def judge(outputs: list[Any]) -> bool:
        rest = iter(outputs)
        found = [source.from_memory(next(rest), a) if isinstance(a, np.ndarray) else None for a in arguments]
        return bool(verify(answer, found, **keywords))

    return judge


class _Results:
    """Trials, as Kernel Tuner's dicts. Times are in milliseconds."""

    SECONDS_BETWEEN_SAVES = 5

    def __init__(self, space: Space, metrics: Mapping[str, Any], objective: str, cache: Cache | None, quiet: bool):
        self._space, self._metrics, self._objective, self._cache, self._quiet = space, metrics, objective, cache, quiet
        self._times: dict[str, list[float]] = {}
        self._saved_at = time.monotonic()
        self.entries: dict[str, Config] = {}

    def _key(self, config: Config) -> str:
        return json.dumps({name: plain(config[name]) for name in self._space.values()})

    def _measured(self, config: Config, times: list[float]) -> Config:
        entry = {**config, "time": statistics.median(times), "times": times}
        for name, metric in self._metrics.items():
            entry[name] = source.value_of(metric, entry)
        return entry

    def from_cache(self) -> list[tuple[str, float]]:
        """Enters the cached results that are in the space, and gives each one's objective as the tuner counts it."""
        for entry in self._cache.passed() if self._cache else ():
            try:
                config = self._space.own(entry)
            except KeyError:
                continue
            self.entries[self._key(config)] = self._measured(config, [entry["time"]]) | {
                "times": entry.get("times", [])
            }
        scale = 1e6 if self._objective == "time" else 1
        return [(key, scale * entry[self._objective]) for key, entry in self.entries.items()]

    def score(self, text: str, nanoseconds: float) -> float:
        config = self._space.config(text)
        self._times.setdefault(self._key(config), []).append(nanoseconds / 1e6)
        return float(self._measured(config, [nanoseconds / 1e6])[self._objective])

    def enter(self, config: Config, value: float | None, failure: Config | None = None) -> Config:
        key = self._key(config)
        entry = (
            config | (failure or {}) if value is None else self._measured(config, self._times.get(key, [value / 1e6]))
        )
        self.entries[key] = entry | {"timestamp": str(datetime.now(UTC))}
        if self._cache:
            self._cache.add(self.entries[key])
            if time.monotonic() - self._saved_at > self.SECONDS_BETWEEN_SAVES:
                self._cache.save()
                self._saved_at = time.monotonic()
        return self.entries[key]

    def note(self, trial: _core.TrialReport) -> None:
        error = "CompilationFailedConfig" if trial.status == "build_failed" else "RuntimeFailedConfig"
        failure = {"time": error, "__error__": error, "status": trial.status, "message": trial.message}
        self.show(self.enter(self._space.config(trial.config), trial.value, failure))

    def show(self, entry: Config, prefix: str = "") -> None:
        if self._quiet:
            return
        words = [f"{name}={entry[name]}" for name in self._space.values()]
        if "__error__" in entry:
            words.append(f"{entry['status']}: {entry['message'].partition(chr(10))[0]}")
        else:
            words += [f"time={entry['time']:.4g}ms", *(f"{name}={entry[name]}" for name in self._metrics)]
        print(prefix + ", ".join(words))


def tune_kernel(
    kernel_name: str,
    kernel_source: source.Source,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Iterable[Any]],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Constraint | Iterable[Constraint] | None = None,
    answer: Sequence[Any] | Literal[False] | None = None,
    atol: float | None = None,
    verify: Callable[..., Any] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    *,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    iterations: int | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: str | os.PathLike[str] | None = None,
    metrics: Mapping[str, Any] | None = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    seed: int | None = None,
    timeout: float | None = None,
) -> tuple[list[Config], dict[str, Any]]:
    """Tunes a CUDA, OpenCL or C kernel. Gives a dict for each trial, and one that has `best_config` and `checked`.

    With no `answer`, each trial is checked against the output of the first that ran; `answer=False` checks nothing.
    docs/own-kernels.md lists how else this differs from Kernel Tuner.
    """
    space = Space(tune_params, restrictions)
    values = space.values()
    metrics, objective = metrics or {}, objective or "time"
    if objective not in ("time", *metrics):
        raise InputError(f"the objective is 'time' or one of the metrics, not {objective!r}")
    file, text_for = source.read_source(kernel_source)
    sample = text_for({name: choices[0] for name, choices in values.items() if choices})
    language = source.language_of(lang, sample)
    where = "cpu" if language == _core.Language.cpp else f"{language.name}:{device}"
    # Kernel Tuner names a device as its driver does, without what Tensmith adds in parentheses.
    device_name = "" if where == "cpu" else _core.device_name(where).rpartition(" (")[0]
    block_names = [*(block_size_names or ()), *[f"block_size_{axis}" for axis in "xyz"][len(block_size_names or ()) :]]
    shared = (smem_args or {}).get("size", 0)
    launch = source.Launch(text_for, problem_size, (grid_div_x, grid_div_y, grid_div_z), block_names, shared, defines)
    header = {
        "device_name": device_name,
        "kernel_name": kernel_name,
        "problem_size": "callable" if callable(problem_size) else plain(problem_size),
        "tune_params_keys": list(values),
        "tune_params": {name: plain(choices) for name, choices in values.items()},
        "objective": objective,
    }
    cache_file = Cache(cache, header) if cache else None
    results = _Results(space, metrics, objective, cache_file, quiet)
    flags = [*(compiler_options or ()), *(["-fopenmp"] if where == "cpu" and "<omp.h>" in sample else [])]
    kernel = SimpleNamespace(
        name=kernel_name,
        language=language,
        file=file,
        function=source.substitute(kernel_name, {name: f"{{{name}}}" for name in values}),
        flags=[flag.replace("{", "{{").replace("}", "}}") for flag in flags],
        compiler=compiler,
        block=[str(extent) for extent in launch.block({name: name for name in values})],
        shared_bytes="0" if callable(shared) else str(shared),
        arguments=[
            *source.arguments_of(arguments, None if verify or answer is False else answer, atol),
            *(source.Argument(k, _core.Role.constant, source.as_memory(k, v)) for k, v in (cmem_args or {}).items()),
        ],
        adjust=lambda text: launch.variant(space.config(text)),
        is_checked=answer is not False,
        verify=verify and _verifier(verify, arguments, answer, 1e-6 if atol is None else atol),
        score=None if objective == "time" else results.score,
        objective=objective,
        maximize="/" in objective if objective_higher_is_better is None else objective_higher_is_better,
    )
    subject = _core.kernel_subject(kernel, space, where)
    settings = _search_settings(strategy, strategy_options or {}, math.prod(map(len, values.values())))
    settings |= {"seed": seed or 0, "repeats": iterations, "timeout": timeout, "progress": verbose}
    try:
        with _core.ScratchFolder() as folder:
            place = _tuning.compile_options(None, folder / "results.db")
            _core.add_known_trials(subject, place.database, results.from_cache())
            tuned = _tuning.tune(subject, place, {}, on_trial=results.note, **settings)
        best = results.enter(space.own(tuned.kernels[0].config), tuned.best_ns)
    finally:
        if cache_file:
            cache_file.save()
    results.show(best, f"best ({f'every trial checked {tuned.checked}' if tuned.checked else 'nothing checked'}): ")
    environment = {"device_name": device_name or tuned.device, "best_config": best, "checked": tuned.checked}
    return list(results.entries.values()), environment
