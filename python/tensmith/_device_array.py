"""Arrays in a GPU's memory: Tensmith's own, and those of other libraries."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import normalise
from ._errors import InputError

# As DLPack numbers them.
CUDA, OPENCL = 2, 4
LEGACY_STREAM = 1


class DeviceArray:
    """An array that stays on a device between calls. `np.asarray` fetches it, and DLPack shares one that is on CUDA."""

    def __init__(self, tensor: _core.DeviceTensor) -> None:
        self._tensor = tensor
        self.device = tensor.device
        self.dtype = tensor.dtype
        self.shape = tuple(tensor.shape)

    def __repr__(self) -> str:
        return f"<tensmith.DeviceArray {self.dtype}{list(self.shape)} on {self.device}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"an array on {self.device} cannot be read without a copy")
        return np.asarray(self._tensor.to_host(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        api, _, ordinal = self.device.partition(":")
        return CUDA if api == "cuda" else OPENCL, int(ordinal)

    def __dlpack__(self, *, stream: int | None = None) -> Any:
        if stream is not None and stream > LEGACY_STREAM:
            _core.precede(self.device, stream)
        return self._tensor.to_capsule(self.__dlpack_device__()[1])


def to_device(array: ArrayLike, device: str) -> DeviceArray:
    """A copy of `array` on "cuda[:N]" or "opencl[:N]"."""
    return DeviceArray(_core.DeviceTensor.upload(device, normalise(np.array(normalise(array), copy=True))))


def synchronize(device: str) -> None:
    """Waits until `device` has done all that Tensmith has asked of it."""
    _core.synchronize(device)


def is_resident(value: Any) -> bool:
    where = getattr(type(value), "__dlpack_device__", None)
    return type(value) is DeviceArray or (where is not None and where(value)[0] == CUDA)


def tensor_of(value: Any) -> _core.DeviceTensor:
    """Its library makes Tensmith's stream wait for the array."""
    if type(value) is DeviceArray:
        return value._tensor
    try:
        return _core.DeviceTensor.from_capsule(value.__dlpack__(stream=LEGACY_STREAM))
    except (BufferError, RuntimeError, TypeError) as error:
        raise InputError(f"cannot share the memory of a {type(value).__name__}: {error}") from error


def library_of(value: Any) -> str:
    """Which one's allocator and current stream go with an array."""
    for name, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        if name in sys.modules and isinstance(value, getattr(sys.modules[name], kind)):
            return name
    return ""


def empty_beside(model: Any, device: str, dtype: np.dtype[Any], shape: list[int], strides: list[int]) -> Any:
    """A new array of the same library as `model`. The strides leave no gaps."""
    library: Any = sys.modules.get(library_of(model))
    if library is None:
        return DeviceArray(_core.DeviceTensor(device, dtype, shape, strides))
    if library.__name__ == "torch":
        return library.empty_strided(shape, strides, dtype=getattr(library, dtype.name), device=model.device)
    with model.device:
        memory = library.empty(math.prod(shape), dtype).data
    return library.ndarray(shape, dtype, memory, [stride * dtype.itemsize for stride in strides])


def current_stream(value: Any) -> int:
    """0 for the default one."""
    library: Any = sys.modules.get(library_of(value))
    if library is None:
        return 0
    if library.__name__ == "torch":
        return int(library.cuda.current_stream(value.device).cuda_stream)
    return int(library.cuda.get_current_stream(value.device.id).ptr)
