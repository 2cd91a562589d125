"""ts.load."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _tuning
from ._arguments import normalise
from ._device_call import DeviceCall, blank_for, on_host
from ._errors import InputError
from ._plan import array_pattern


class Model(_core.Dispatcher):
    """A built-in problem or a file. Call it with its inputs by name; it gives a dict of arrays by name."""

    def __init__(self, problem: str, subject: _core.Subject, options: _core.CompileOptions) -> None:
        super().__init__(False)
        self._problem = problem
        self._subject = subject
        self._options = options

    def __repr__(self) -> str:
        return f"<tensmith.load of {self._problem!r}>"

    @property
    def inputs(self) -> dict[str, tuple[np.dtype[Any], tuple[int, ...]]]:
        """The dtype and shape of each."""
        return self._subject.inputs

    @property
    def outputs(self) -> list[str]:
        return self._subject.outputs

    def tune(self, **kwargs: Any) -> _core.TuneResult:
        """As Function.tune. If inputs are given, kernels are checked on them and tuned for their layouts."""
        settings = {key: kwargs.pop(key) for key in _tuning.SETTINGS if key in kwargs}
        arrays = self._checked(on_host(kwargs)) if kwargs else {}
        try:
            return _tuning.tune(self._for(arrays), self._options, arrays, **settings)
        finally:
            self._entries = []

    def explain(self, *, ir: bool = False, asm: bool = False, **inputs: Any) -> str:
        """As Function.explain. The inputs are optional."""
        return _core.explain(self._for(self._checked(on_host(inputs)) if inputs else {}), self._options, ir, asm)

    def _for(self, arrays: dict[str, NDArray[Any]]) -> _core.Subject:
        return self._subject.with_layouts_of(arrays) if arrays else self._subject

    def _checked(self, given: dict[str, Any]) -> dict[str, NDArray[Any]]:
        inputs = self.inputs
        if given.keys() != inputs.keys():
            raise InputError(f"{self._problem} takes the inputs {list(inputs)} by name, but got {list(given)}")
        arrays = {}
        for name, value in given.items():
            dtype, shape = inputs[name]
            array = np.asarray(normalise(value), dtype if type(value) in (int, float) else None)
            if (array.dtype, array.shape) != (dtype, shape):
                raise InputError(
                    f"input {name!r} is {array.dtype}{list(array.shape)}, but must be {dtype}{list(shape)}. "
                    "Convert it, or change the problem's sizes or dtype"
                )
            arrays[name] = array
        return arrays

    def _miss(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if args:
            raise InputError(f"{self._problem} takes its inputs by name: {list(self.inputs)}")
        self._takes_out = "out" not in self.inputs
        kwargs = dict(kwargs)
        out = kwargs.pop("out", None) if self._takes_out else None
        on_device = DeviceCall(list(kwargs.values()), out, self._options.device)
        arrays = self._checked({name: blank_for(value) for name, value in kwargs.items()})
        values = list(arrays.values())
        entry = found[0] if (found := self._find(list(arrays) or None, values)) else self._add_entry(arrays)
        return on_device.run(entry, values) if on_device else entry.run(values, 0, out)

    def _add_entry(self, arrays: dict[str, NDArray[Any]]) -> _core.Entry:
        names, values, outputs = list(arrays), list(arrays.values()), self.outputs
        entry = _core.Entry()
        entry.structure = names or None
        entry.patterns = [array_pattern(array) for array in values]
        entry.derive = None
        entry.program = _core.Compiled(self._for(arrays), self._options)
        entry.inputs = [names.index(name) for name in self.inputs]
        entry.results = [len(values) + i for i in range(len(outputs))]
        entry.is_scalar = [False] * len(outputs)
        entry.assemble = lambda results: dict(zip(outputs, results, strict=True))
        self._entries = [*self._entries, entry]
        return entry


class OpenModel(Model):
    """An ONNX model that leaves sizes to its inputs. It is read and compiled anew for each kind of input."""

    MOST_KEPT = 8

    def __init__(self, problem: str, lack: str, options: _core.CompileOptions) -> None:
        _core.Dispatcher.__init__(self, False)
        self._problem = problem
        self._options = options
        self._lack = lack
        self._deciding: set[str] = set()
        self._kept: dict[tuple[Any, ...], Model] = {}

    @property
    def _subject(self) -> _core.Subject:  # type: ignore[override]
        raise InputError(self._lack)

    def tune(self, **kwargs: Any) -> _core.TuneResult:
        return self._fixed({k: v for k, v in kwargs.items() if k not in _tuning.SETTINGS}).tune(**kwargs)

    def explain(self, *, ir: bool = False, asm: bool = False, **inputs: Any) -> str:
        return self._fixed(inputs).explain(ir=ir, asm=asm, **inputs)

    def _miss(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if args:
            raise InputError(f"{self._problem} takes its inputs by name")
        # Until the model has been read, a single array called `out` could be an input.
        return self._fixed({k: v for k, v in kwargs.items() if k != "out" or not isinstance(v, tuple | None)})(**kwargs)

    def _key(self, arrays: dict[str, NDArray[Any]]) -> tuple[Any, ...]:
        return tuple((name, x.shape, name in self._deciding and x.tobytes()) for name, x in sorted(arrays.items()))

    def _fixed(self, given: dict[str, Any]) -> Model:
        def usable(values: dict[str, Any]) -> dict[str, NDArray[Any]]:
            return {name: normalise(np.asarray(normalise(value))) for name, value in values.items()}

        known = {name: on_host(value) if name in self._deciding else blank_for(value) for name, value in given.items()}
        if (model := self._kept.get(self._key(usable(known)))) is not None:
            return model
        arrays = usable(on_host(given))
        subject = _core.open_with_inputs(self._problem, self._options.threads, arrays)
        if isinstance(subject, str):
            raise InputError(subject)
        model = Model(self._problem, subject, self._options)
        self._deciding |= set(subject.specialised_on)
        self._kept = dict([*self._kept.items(), (self._key(arrays), model)][-self.MOST_KEPT :])
        return model


def load(
    problem: str | os.PathLike[str],
    /,
    *,
    threads: int | None = None,
    database: str | os.PathLike[str] | None = None,
    device: str = "cpu",
    **settings: Any,
) -> Model:
    """Opens anything that the `tensmith` command does: "model.onnx", "attention.tsm:n=256", "matmul:m=23".

    Sizes and other settings can also be keywords: `load("matmul", m=23, dtype="f64")`.
    """
    text = os.fspath(problem)
    if settings:
        text += ("," if "=" in text.rpartition(":")[2] and ":" in text else ":") + ",".join(
            f"{k}={v}" for k, v in settings.items()
        )
    options = _tuning.compile_options(threads, database, device)
    subject = _core.open_with_inputs(text, options.threads, {})
    return OpenModel(text, subject, options) if isinstance(subject, str) else Model(text, subject, options)
