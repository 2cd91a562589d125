"""ts.tune: the best arguments for a Python function."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from . import _core, _ray, _tuning
from ._errors import InputError
from ._space import Config, Constraint, Space


@dataclass(frozen=True)
class Trial:
    config: Config
    status: str
    value: float | None
    message: str


@dataclass(frozen=True)
class Tuned:
    """Values are the nanoseconds of one call, or the objective's. `trials` are those of this search alone."""

    config: Config
    best: float | None
    default: float | None
    trials: list[Trial] = field(repr=False)
    # Of a command, for ts.verify, ts.bench and ts.report.
    _origin: tuple[_core.Subject, _core.CompileOptions] | None = field(default=None, repr=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tuned, (self.config, self.best, self.default, self.trials)


def search(
    subject: _core.Subject,
    space: Space,
    place: _core.CompileOptions,
    settings: dict[str, Any],
    exits: Sequence[BaseException] = (),
) -> Tuned:
    """An interrupted search raises the first of `exits`, which the subject may add to as it runs."""
    trials: list[Trial] = []

    def note(trial: _core.TrialReport) -> None:
        trials.append(Trial(space.config(trial.config), trial.status, trial.value, trial.message))

    result = _tuning.tune(subject, place, {}, on_trial=note, **settings)
    if result.interrupted:
        raise exits[0] if exits else KeyboardInterrupt
    return Tuned(space.own(result.kernels[0].config), result.best_ns, result.default_ns, trials)


def _subject_of(tunable: SimpleNamespace, space: Space) -> _core.Subject:
    """Unlike the module's own function, this one can be pickled."""
    return _core.function_subject(tunable, space)


def tune(
    function: Callable[..., Any],
    parameters: Mapping[str, Iterable[Any]],
    *,
    constraints: Constraint | Iterable[Constraint] = (),
    default: Mapping[str, Any] | None = None,
    check: Callable[[Any], Any] | None = None,
    objective: str | None = None,
    maximize: bool = False,
    exact: bool = False,
    version: str | None = None,
    database: str | os.PathLike[str] | None = None,
    ray: _ray.Ray | None = None,
    **settings: Any,
) -> Tuned:
    """Finds the keyword arguments with which `function` runs fastest, in this process or on the cluster `ray`.

    If `objective` names what it returns, that number is optimised instead; say `exact` if it has no noise. A trial
    fails if the function raises an Exception, or if `check` refuses what it returns. Results are stored, and a search
    resumes, only under a `version`, which you change with the code. `settings` are budget, trials, seed, strategy,
    shard, repeats and progress.
    """
    if objective is None and (maximize or exact):
        raise InputError("maximize and exact are for a function that returns its objective; name that with objective=")
    if database is not None and not version:
        raise InputError("results are stored only under a version; give version= with database=")
    space = Space(parameters, constraints, default)
    exits: list[BaseException] = []

    def call(config: Config) -> Any:
        try:
            return function(**config)
        except (KeyboardInterrupt, SystemExit) as stop:
            exits.append(stop)
            raise

    tunable = SimpleNamespace(
        name=getattr(function, "__qualname__", "function"),
        version=version or "",
        objective=objective or "",
        maximize=maximize,
        exact=exact,
        hardware=_core.hardware(),
        prepare=None if objective else lambda text: functools.partial(call, space.config(text)),
        score=(lambda text: float(call(space.config(text)))) if objective else None,
        check=(lambda text: bool(check(call(space.config(text))))) if check else None,
    )
    with _core.ScratchFolder() as folder, contextlib.ExitStack() as stack:
        if ray is not None:
            cluster = stack.enter_context(_ray.attach(ray, 1, functools.partial(_subject_of, tunable, space)))
            tunable.hardware, settings["cluster"] = cluster.hardware, cluster
        place = _tuning.compile_options(None, database if version else folder / "results.db")
        return search(_subject_of(tunable, space), space, place, settings, exits)
