"""ts.jit."""

import functools
import inspect
import os
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

from . import _core, _tuning
from ._arguments import normalise
from ._array import Array
from ._device_call import DeviceCall, blank_for, on_host
from ._errors import InputError, RetraceWarning
from ._lengths import Lengths
from ._number import Number, is_real, is_whole, settled
from ._plan import Call, Plan, plan_exactly, plan_for_any_length
from ._trace import Trace
from ._tree import flatten, map_leaves

R = TypeVar("R")

MOST_ENTRIES = 64


class Function(_core.Dispatcher, Generic[R]):
    """A function that runs as compiled kernels. It is traced at its first call with each kind of arguments."""

    __wrapped__: Callable[..., R]

    def __init__(self, function: Callable[..., R], options: _core.CompileOptions, any_length: bool = True) -> None:
        if not callable(function):
            raise InputError(f"ts.jit takes a function, not a {type(function).__name__}")
        self._parameters = _parameters_of(function)
        super().__init__("out" not in self._parameters)
        functools.update_wrapper(self, function, updated=())
        self._name: str = getattr(function, "__name__", type(function).__name__)
        self._options = options
        self._lengths = Lengths(any_length and not options.device)
        self._numbers_seen: dict[Any, Any] = {}
        self._latest: tuple[Any, _core.Compiled] | None = None
        self._traces_with_effects = 0

    if TYPE_CHECKING:

        def __call__(self, *args: Any, **kwargs: Any) -> R: ...

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else _Method(self, instance)

    def __reduce__(self) -> str:
        """Pickled by name, as a plain function is."""
        name: str = vars(self).get("__qualname__", self._name)
        return name

    def __repr__(self) -> str:
        return f"<tensmith.jit of {self.__wrapped__!r}>"

    def tune(self, *args: Any, **kwargs: Any) -> _core.TuneResult:
        """Finds and stores the fastest correct kernels for these arguments, which are not changed.

        Takes the function's arguments and, as keywords, `budget` in seconds, `trials`, `seed`, `strategy`, `space`,
        `shard`, `ray` and `progress`. Ctrl-C stores the best so far before it raises KeyboardInterrupt.
        """
        settings = {key: kwargs.pop(key) for key in _tuning.SETTINGS if key in kwargs and key not in self._parameters}
        plan, subject = self._subject(args, kwargs)
        inputs = inputs_of(plan, subject)
        try:
            return _tuning.tune(subject, self._options, inputs, **settings)
        finally:
            self._entries, self._latest = [], None

    def explain(self, *args: Any, ir: bool = False, asm: bool = False, **kwargs: Any) -> str:
        """The kernels that these arguments get, their knobs, and where those come from."""
        return _core.explain(self._subject(args, kwargs)[1], self._options, ir, asm)

    def export(self, *args: Any, name: str, output: str | os.PathLike[str], targets: Iterable[str] = ()) -> list[Path]:
        """Writes the kernels that these arguments get as NAME.h and libNAME.a, and gives those paths."""
        subject = self._subject(args, {})[1]
        return _core.export_library([subject], self._options, name, Path(output), list(targets), [])

    def _subject(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Plan, _core.Subject]:
        if self._takes_out:
            kwargs.pop("out", None)
        plan = self._plan(take_apart(*on_host((args, kwargs))))
        if plan.subject is None:
            raise InputError(f"{self._name} computes no array, so it has no kernels")
        return plan, plan.subject

    def _miss(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Serves a call whose arguments, as they were given, match no entry."""
        out = kwargs.get("out") if self._takes_out else None
        kwargs = {key: value for key, value in kwargs.items() if key != "out" or not self._takes_out}
        on_device = DeviceCall(flatten((args, kwargs))[0], out, self._options.device)
        call = take_apart(*map_leaves(blank_for, (args, kwargs))) if on_device else take_apart(args, kwargs)
        if any(type(leaf) in (Array, Number) for leaf in (*call.leaves, out)):
            result = self.__wrapped__(*args, **kwargs)
            return result if out is None else np.positive(result, out=out)  # type: ignore[call-overload]
        if on_device:
            return on_device.run(*self._find(call.spelling, call.leaves) or self._add_entry(call)[:2])
        result = self._call(call.spelling, call.leaves, out)
        if result is not NotImplemented:
            return result
        entry, values, length = self._add_entry(call)
        return entry.run(values, length, out)

    def _add_entry(self, call: Call) -> tuple[_core.Entry, list[Any], int]:
        """Gives it with the call's values and length."""
        plan = self._plan(call)
        self._compile(plan)
        self._keep(plan)
        # A trace waits for the garbage collector, and must not keep the caller's arrays until then.
        values, plan.trace.values = plan.trace.values, []
        return plan.entry, values, plan.trace.length

    def _plan(self, call: Call) -> Plan:
        def make(trace: Trace, varying: Any) -> Plan:
            return Plan(self.__wrapped__, call, trace, self._keeps_changing, varying)

        varying, length = self._lengths.varying_in(call)
        plan = plan_for_any_length(make, self._name, varying, length) if varying else None
        if varying and plan is None:
            self._lengths.refuse(call, varying)
        return plan or plan_exactly(make, self._name)

    def _keeps_changing(self, key: Any, value: Any) -> bool:
        """A number is compiled in until it is seen to change."""
        if not is_real(value) and not is_whole(value):
            return False
        if self._numbers_seen.setdefault(key, value) != value:
            self._numbers_seen[key] = None
        return self._numbers_seen[key] is None

    def _compile(self, plan: Plan) -> None:
        if plan.subject is None:
            return
        identity, latest = plan.subject.identity, None if plan.trace.has_callbacks else self._latest
        if latest is None or latest[0] != identity:
            self._latest = latest = (identity, _core.Compiled(plan.subject, self._options))
        plan.entry.program = latest[1]
        plan.entry.inputs = [plan.trace.inputs[name] for name in plan.subject.inputs]

    def _keep(self, plan: Plan) -> None:
        if plan.unguardable is not None:
            return self._warn(f"uses {plan.unguardable}, which may change unseen, so it is traced for every call")
        if not all(guard.holds() for guard in plan.entry.guards):
            # Filling a cache does this once or twice.
            self._traces_with_effects += 1
            if self._traces_with_effects == MOST_ENTRIES:
                self._warn("changes a value that it also reads, so it is traced for every call")
            return None
        if len(self._entries) >= MOST_ENTRIES:
            self._warn(f"has been compiled for more than {MOST_ENTRIES} kinds of arguments")
        self._entries = [*self._entries[-MOST_ENTRIES + 1 :], plan.entry]
        return None

    def _warn(self, what: str) -> None:
        warnings.warn(f"{self._name} {what}", RetraceWarning, stacklevel=5)


class _Method(functools.partial[Any]):
    """A jitted method of one object."""

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self.func, name)
        return functools.partial(attribute, *self.args) if name in ("tune", "explain", "export") else attribute


def _parameters_of(function: Callable[..., Any]) -> frozenset[str]:
    try:
        return frozenset(() if isinstance(function, np.ufunc) else inspect.signature(function).parameters)
    except ValueError:
        return frozenset()


def inputs_of(plan: Plan, subject: _core.Subject) -> dict[str, Any]:
    """The graph's inputs in the call that was traced."""
    return {
        name: _tuning.input_like(plan.trace.values[plan.trace.inputs[name]], dtype, shape)
        for name, (dtype, shape) in subject.inputs.items()
    }


def take_apart(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    leaves, structure = flatten((args, kwargs))
    is_flat = structure == (tuple, (), ((tuple, (), (None,) * len(args)), (dict, tuple(kwargs), (None,) * len(kwargs))))
    spelling = (list(kwargs) or None) if is_flat else structure
    leaves = [leaf if type(leaf) in (Array, Number) else normalise(leaf) for leaf in map(settled, leaves)]
    return Call(leaves, structure, spelling)


@overload
def jit(
    function: Callable[..., R],
    /,
    *,
    threads: int | None = None,
    database: str | os.PathLike[str] | None = None,
    any_length: bool = True,
    device: str = "cpu",
) -> Function[R]: ...


@overload
def jit(
    *,
    threads: int | None = None,
    database: str | os.PathLike[str] | None = None,
    any_length: bool = True,
    device: str = "cpu",
) -> Callable[[Callable[..., R]], Function[R]]: ...


def jit(
    function: Any = None,
    /,
    *,
    threads: int | None = None,
    database: str | os.PathLike[str] | None = None,
    any_length: bool = True,
    device: str = "cpu",
) -> Any:
    """Compiles a function of NumPy arrays into fused kernels, with the best settings known. It never tunes unasked.

    `threads` and `database` default to TENSMITH_THREADS and TENSMITH_DB. Once a length keeps changing from call to
    call, the function gets kernels that take it at run time, unless `any_length` is false. `device` may be
    "cuda[:N]" or "opencl[:N]".
    """
    options = _tuning.compile_options(threads, database, device)
    if function is None:
        return functools.partial(Function, options=options, any_length=any_length)
    return Function(function, options, any_length)
