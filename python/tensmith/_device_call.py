"""A call that has arrays on a GPU among its arguments."""

import functools
import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import normalise
from ._device_array import current_stream, empty_beside, is_resident, library_of, tensor_of
from ._errors import InputError
from ._tree import map_leaves


@functools.lru_cache(256)
def _blank(dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]) -> NDArray[Any]:
    """An array of this layout whose memory is never touched, and so takes none."""
    steps = [stride * dtype.itemsize for stride in strides]
    reaches = [max(extent - 1, 0) * step for extent, step in zip(shape, steps, strict=True)]
    pages = mmap.mmap(-1, sum(map(abs, reaches)) + dtype.itemsize, mmap.MAP_PRIVATE, mmap.PROT_READ)
    return np.ndarray(shape, dtype, pages, -sum(reach for reach in reaches if reach < 0), steps)


def blank_for(value: Any) -> Any:
    """What tracing needs of an argument."""
    if not is_resident(value):
        return value
    tensor = tensor_of(value)
    return _blank(tensor.dtype, tuple(tensor.shape), tuple(tensor.strides))


def on_host(tree: Any) -> Any:
    """With a copy of each array that is on a GPU."""
    return map_leaves(lambda value: tensor_of(value).to_host() if is_resident(value) else value, tree)


class DeviceCall:
    """Tracing and matching see blanks in place of the arrays on the device. The results stay there."""

    def __init__(self, leaves: list[Any], out: Any, device: str) -> None:
        self._leaves = leaves
        self._out = () if out is None else out if type(out) is tuple else (out,)
        self._residents = [value for value in (*leaves, *self._out) if is_resident(value)]
        self._device = device
        if self._residents and not device:
            raise InputError(
                'an argument is on a GPU, but the function is for the CPU. Give it device="cuda" or "opencl"'
            )

    def __bool__(self) -> bool:
        return bool(self._residents)

    def run(self, entry: _core.Entry, values: list[Any]) -> Any:
        values = [
            own if is_resident(own) else value for own, value in zip(self._leaves, values, strict=False)
        ] + values[len(self._leaves) :]
        if self._out and len(self._out) != len(entry.results):
            raise InputError(f"out= has {len(self._out)} arrays, but the function has {len(entry.results)} results")
        first = len(values)
        wanted = {first + i: values[position] for i, position in enumerate(entry.updated)}
        for position, array in zip(entry.results, self._out, strict=False):
            if position < first or wanted.setdefault(position, array) is not array:
                raise InputError("on a GPU, out= cannot take a result that is an argument or is given twice")
        if entry.program is not None:
            model = max(self._residents, key=library_of)
            for position, port in enumerate(_core.output_ports(entry.program), first):
                values.append(wanted[position] if position in wanted else empty_beside(model, self._device, *port))
            self._launch(entry.program, [values[i] for i in entry.inputs], values[first:])
        results = tuple(values[position] for position in entry.results)
        return results[0] if entry.assemble is None else entry.assemble(results)

    def _launch(self, program: _core.Compiled, inputs: list[Any], outputs: list[Any]) -> None:
        arguments = [tensor_of(x) if is_resident(x) else np.asarray(normalise(x)) for x in inputs + outputs]
        if any(type(x) is np.ndarray and not x.flags.writeable for x in arguments[len(inputs) :]):
            raise InputError("an array that is to be written is read-only, unaligned or byte-swapped")
        _core.run_on_device(program, arguments)
        for stream in {current_stream(value) for value in self._residents} - {0}:
            _core.precede(self._device, stream)
