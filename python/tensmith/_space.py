"""A user's parameters and constraints, as the tuner takes them."""

import inspect
import itertools
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import InputError

Config = dict[str, Any]
Constraint = str | Callable[..., Any]

_MOST_VALUES = 1 << 20  # max_value_size in src/space/operators.h


def plain(value: Any) -> Any:
    """What stands for `value` in constraints and stored results: itself if JSON can hold it, and else its name."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    if type(value) in (bool, int, float, str):
        return value
    return getattr(value, "__name__", str(value))


def _test_from(constraint: Callable[..., Any], names: list[str]) -> Callable[[Config], Any]:
    """A function takes parameters by their names, or one dict of them all, or all of them in order."""
    wanted = list(inspect.signature(constraint).parameters)
    if set(wanted) <= set(names):
        return lambda config: constraint(**{name: config[name] for name in wanted})
    if len(wanted) == 1:
        return constraint
    return lambda config: constraint(*config.values())


class Space:
    """binding/own_code.cpp reads `parameters`, `defaults`, `constraints` and `accepts`."""

    def __init__(
        self,
        parameters: Mapping[str, Iterable[Any]],
        constraints: Constraint | Iterable[Constraint] | None = None,
        default: Mapping[str, Any] | None = None,
    ) -> None:
        self._values = {name: self._by_text(name, values) for name, values in parameters.items()}
        self.parameters = [
            (name, repr(parameters[name] if isinstance(parameters[name], range) else plain(values)))
            for name, values in self.values().items()
        ]
        self.defaults = [(name, repr(plain(value))) for name, value in (default or {}).items()]
        given = [constraints] if isinstance(constraints, str) or callable(constraints) else list(constraints or ())
        self.constraints = [constraint for constraint in given if isinstance(constraint, str)]
        tests = [_test_from(test, list(parameters)) for test in given if not isinstance(test, str)]
        self.accepts = (lambda text: all(test(self.config(text)) for test in tests)) if tests else None

    @staticmethod
    def _by_text(name: str, values: Iterable[Any]) -> dict[str, Any]:
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"parameter '{name}' needs a list of values, not {values!r}")
        values = list(itertools.islice(values, _MOST_VALUES + 1))
        if len(values) > _MOST_VALUES:
            raise InputError(f"parameter '{name}' has more than {_MOST_VALUES} values; take larger steps")
        by_text: dict[str, Any] = {}
        for value in values:
            text = json.dumps(plain(value))
            if by_text.setdefault(text, value) != value:
                raise InputError(f"parameter '{name}' has two values called {text}; offer names, and look them up")
        return by_text

    def values(self) -> dict[str, list[Any]]:
        return {name: list(values.values()) for name, values in self._values.items()}

    def config(self, text: str) -> Config:
        """The user's own values, from the tuner's JSON."""
        return self.own(json.loads(text))

    def own(self, config: Config) -> Config:
        return {name: values[json.dumps(config[name])] for name, values in self._values.items()}
