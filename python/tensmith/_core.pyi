import enum
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

__version__: str
ANY_LENGTH: int

# Tracing

class Traced:
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...

class Graph:
    def input(self, name: str, dtype: np.dtype[Any], shape: Sequence[int], strides: Sequence[int], /) -> Traced: ...
    def constant(self, array: NDArray[Any], /) -> Traced: ...
    def output(self, name: str, value: Traced, /) -> None: ...
    def call(self, name: str, args: list[Any], kwargs: dict[str, Any], /) -> Traced: ...
    def finish(self, name: str, /) -> Subject: ...

class Subject:
    """A finished graph, or anything else that can be tuned."""

    def __init__(self, problem: str, threads: int, /) -> None: ...
    @property
    def length(self) -> int:
        """The longest, if it varies; otherwise 0."""
    @property
    def identity(self) -> tuple[Any, ...]: ...
    @property
    def inputs(self) -> dict[str, tuple[np.dtype[Any], tuple[int, ...]]]: ...
    @property
    def outputs(self) -> list[str]: ...
    @property
    def specialised_on(self) -> list[str]: ...
    def with_layouts_of(self, arrays: dict[str, NDArray[Any]], /) -> Subject: ...

def open_with_inputs(problem: str, threads: int, arrays: dict[str, NDArray[Any]], /) -> Subject | str:
    """Gives the reason instead, if the problem cannot be opened without more of its inputs."""

def any_length(trace: Callable[[int], Graph], longest: int, /) -> Graph: ...
def custom(
    operands: Sequence[Traced],
    dtype: np.dtype[Any],
    shape: Sequence[int],
    function: Callable[[list[NDArray[Any]], list[int]], NDArray[Any]],
    /,
) -> Traced: ...
def windows(x: Traced, axis: int, width: int, /) -> Traced: ...
def function_names() -> list[str]: ...
def is_supported(dtype: np.dtype[Any], /) -> bool: ...
def bfloat16_from_dlpack(shared: Any, /, is_writeable: bool) -> NDArray[Any]: ...

# Tuning

class CompileOptions:
    database: str | os.PathLike[str]
    threads: int
    device: str

class TuneOptions:
    device: str
    budget: float | None
    trials: int | None
    repeats: int | None
    timeout: float | None
    seed: int
    strategy: str
    space: str
    database: str | os.PathLike[str]
    threads: int
    def set_shard(self, index: int, count: int, /) -> None: ...

class TuneProgress:
    def bar(self, width: int, /) -> str: ...

class TrialReport:
    config: str
    status: str
    value: float | None
    message: str

class TunedKernel:
    name: str
    trials: int
    failed: int
    default_ns: float | None
    best_ns: float | None
    config: dict[str, Any]

class TuneResult:
    """The times are of one run, measured in turn with each other after the search."""

    default_ns: float | None
    best_ns: float | None
    trials: int
    failed: int
    seconds: float
    kernels: list[TunedKernel]
    device: str
    checked: str
    interrupted: bool

def tune(
    subject: Subject, options: TuneOptions, inputs: dict[str, NDArray[Any]], observer: Any, cluster: Any, /
) -> TuneResult: ...
def hardware() -> str: ...
def build_id() -> str: ...
def resolve_threads(requested: int, /) -> int: ...

class Agent:
    def __init__(self, package: bytes, function: Subject | None) -> None: ...
    def answer(self, request: bytes, /) -> bytes: ...

def export_library(
    subjects: list[Subject],
    options: CompileOptions,
    name: str,
    folder: Path,
    targets: list[str],
    functions: list[str],
    /,
) -> list[Path]: ...
def explain(subject: Subject, options: CompileOptions, ir: bool, asm: bool, /) -> str: ...

# Evidence. binding/evidence.cpp says which attributes of a request it reads.

def open_problem(problem: str, device: str, threads: int, /) -> Subject: ...
def dtypes_of(subject: Subject, outputs: bool, /) -> dict[str, np.dtype[Any]]: ...
def gather_evidence(
    measure: bool, name: str, subject: Subject, options: TuneOptions, request: Any, observer: Any, /
) -> str: ...
def report_on(
    names: list[str], files: Sequence[str | os.PathLike[str]], options: CompileOptions, device: str, /
) -> None: ...
def report_on_subjects(
    subjects: list[tuple[str, Subject, CompileOptions]], files: Sequence[str | os.PathLike[str]], /
) -> None: ...

class ScratchFolder:
    def __enter__(self) -> Path: ...
    def __exit__(self, *exception: object) -> None: ...

def list_results(place: CompileOptions, /) -> str: ...
def merge_results(
    files: Sequence[str | os.PathLike[str]], subjects: list[Subject], options: TuneOptions, observer: Any, /
) -> str: ...
def import_results(
    files: Sequence[str | os.PathLike[str]], settings: dict[str, str], options: TuneOptions, /
) -> str: ...
def export_results(
    subjects: list[Subject], format: str, place: CompileOptions, output: str | os.PathLike[str], /
) -> bytes: ...
def archive_results(
    names: list[str], place: CompileOptions, device: str, folder: str | os.PathLike[str], /
) -> os.PathLike[str]: ...
def run_suite(
    file: str | os.PathLike[str],
    options: TuneOptions,
    device: str,
    stage: str,
    output: str | os.PathLike[str],
    observer: Any,
    /,
) -> tuple[list[str], list[str]]:
    """The lines of JSON, and what went wrong."""

# Users' own code. Configurations cross as JSON, and binding/own_code.cpp says which attributes it reads.

class Language(enum.Enum):
    cpp = 1
    opencl = 2
    cuda = 3

class Role(enum.Enum):
    scalar = 0
    inout = 3
    scratch = 4
    constant = 5

def function_subject(function: Any, space: Any, /) -> Subject: ...
def command_subject(job: Any, space: Any, /) -> Subject: ...
def kernel_subject(kernel: Any, space: Any, device: str, /) -> Subject: ...
def add_known_trials(
    subject: Subject, database: str | os.PathLike[str], results: list[tuple[str, float]], /
) -> None: ...
def evaluate(formula: str, names: str, /) -> str: ...
def device_name(device: str, /) -> str: ...

# Calling: binding/patterns.h and binding/entry.h say what these mean.

class Place:
    def __init__(self, owner: Any, key: Any, is_attribute: bool) -> None: ...

class Kind(enum.Enum):
    array = 0
    type = 1
    equal = 2
    identical = 3
    absent = 4
    items = 5
    contents = 6

class Pattern:
    def __init__(
        self, kind: Kind, expected: Any = None, shape: Sequence[int] = (), strides: Sequence[int] = ()
    ) -> None: ...

class Guard:
    def __init__(self, place_or_object: Any, pattern: Pattern, /) -> None: ...
    def holds(self) -> bool: ...

class Compiled:
    def __init__(self, subject: Subject, options: CompileOptions, /) -> None: ...

class Entry:
    structure: Any
    places: list[Place]
    patterns: list[Pattern]
    lengths: tuple[int, int]
    guards: list[Guard]
    derive: Callable[..., tuple[Any, ...] | None] | None
    numbers: list[int]
    program: Compiled
    inputs: list[int]
    updated: list[int]
    results: list[int]
    is_scalar: list[bool]
    assemble: Callable[[tuple[Any, ...]], Any] | None
    def run(self, values: list[Any], length: int, out: Any) -> Any: ...

class Dispatcher:
    _takes_out: bool
    _entries: list[Entry]
    def __init__(self, takes_out: bool, /) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def _find(self, structure: Any, arguments: list[Any]) -> tuple[Entry, list[Any]] | None: ...
    def _call(self, structure: Any, arguments: list[Any], out: Any) -> Any:
        """NotImplemented if no entry serves the call."""

# Devices. Strides count elements.

class DeviceTensor:
    device: str
    dtype: np.dtype[Any]
    shape: list[int]
    strides: list[int]
    def __init__(self, device: str, dtype: np.dtype[Any], shape: list[int], strides: list[int], /) -> None: ...
    @staticmethod
    def upload(device: str, array: NDArray[Any], /) -> DeviceTensor: ...
    @staticmethod
    def from_capsule(capsule: Any, /) -> DeviceTensor: ...
    def to_capsule(self, ordinal: int, /) -> Any: ...
    def to_host(self) -> NDArray[Any]: ...

def run_on_device(program: Compiled, arguments: list[Any], /) -> None: ...
def output_ports(program: Compiled, /) -> list[tuple[np.dtype[Any], list[int], list[int]]]: ...
def precede(device: str, stream: int, /) -> None: ...
def synchronize(device: str, /) -> None: ...
