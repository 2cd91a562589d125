"""Tensmith compiles NumPy code into fused kernels, and tunes them for this machine."""

from . import _derived, db, fft  # noqa: F401 (_derived registers its functions)
from ._composites import (
    erf,
    fftconvolve,
    gelu,
    layer_norm,
    log_softmax,
    logsumexp,
    relu,
    rms_norm,
    rsqrt,
    sigmoid,
    silu,
    softmax,
    stft,
)
from ._core import TuneResult, __version__
from ._custom import custom
from ._device_array import DeviceArray, synchronize, to_device
from ._errors import Error, InputError, JobError, RetraceWarning, TraceError
from ._evidence import bench, verify
from ._export import export
from ._function import Function, jit
from ._layers import (
    attention,
    avg_pool,
    batch_norm,
    conv,
    conv1d,
    conv2d,
    conv_transpose,
    depth_to_space,
    dot_general,
    max_pool,
    reorg,
    resize,
    scatter,
    scatter_along_axis,
    space_to_depth,
    upsample,
)
from ._model import Model, load
from ._report import report, suite
from ._tune_command import Patch, tune_command
from ._tune_function import Trial, Tuned, tune
from ._tune_kernel import tune_kernel

__all__ = [
    "DeviceArray",
    "Error",
    "Function",
    "InputError",
    "JobError",
    "Model",
    "Patch",
    "RetraceWarning",
    "TraceError",
    "Trial",
    "TuneResult",
    "Tuned",
    "__version__",
    "attention",
    "avg_pool",
    "batch_norm",
    "bench",
    "conv",
    "conv1d",
    "conv2d",
    "conv_transpose",
    "custom",
    "db",
    "depth_to_space",
    "dot_general",
    "erf",
    "export",
    "fft",
    "fftconvolve",
    "gelu",
    "jit",
    "layer_norm",
    "load",
    "log_softmax",
    "logsumexp",
    "max_pool",
    "relu",
    "reorg",
    "report",
    "resize",
    "rms_norm",
    "rsqrt",
    "scatter",
    "scatter_along_axis",
    "sigmoid",
    "silu",
    "softmax",
    "space_to_depth",
    "stft",
    "suite",
    "synchronize",
    "to_device",
    "tune",
    "tune_command",
    "tune_kernel",
    "upsample",
    "verify",
]
