"""Runs a drawn case through the interfaces other than ts.jit. Each gives an action that returns the result."""

import ctypes
import functools
import subprocess
import sys
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from drawn import Case

import tensmith as ts

Action = Callable[[], Any]
HERE = Path(__file__).resolve().parent
COMMAND = Path(ts.__file__).parent / "bin/tensmith"


def write_script(case: Case, result: Any, folder: Path) -> Path:
    file = folder / "case.tsm"
    file.write_text(case.script(result))
    return file


def address(array: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


@functools.cache
def caller_library() -> ctypes.CDLL:
    root, libraries = HERE.parents[1], COMMAND.resolve().parents[1] / "lib"
    flags = ["-std=c++23", "-O2", "-shared", "-fPIC", f"-I{root}/include", f"-I{root}/src", f"-Wl,-rpath,{libraries}"]
    built = libraries / "caller.so"
    subprocess.run(["c++", *flags, HERE / "caller.cpp", libraries / "libtensmith.so", "-o", built], check=True)
    library = ctypes.CDLL(str(built))
    library.open_caller.restype = ctypes.c_void_p
    return library


def through_cpp(case: Case, arrays: list[Any], result: Any, folder: Path) -> Action:
    library = caller_library()
    addresses = (ctypes.c_void_p * 3)(*map(address, [*arrays, result]))
    caller = ctypes.c_void_p(library.open_caller(bytes(write_script(case, result, folder)), addresses))

    def action() -> Any:
        library.call(caller)
        return result

    weakref.finalize(action, library.close_caller, caller)
    return action


def through_export(case: Case, arrays: list[Any], result: Any, folder: Path) -> Action:
    ts.export(ts.load(write_script(case, result, folder), threads=1), name="k", output=folder, targets=["native"])
    source = '#include "k.h"\nchar workspace[K_WORKSPACE_BYTES];\nvoid start(void) { k_prepare(workspace); }\n'
    (folder / "user.c").write_text(source + "void call(void* a, void* b, void* y) { k_run(a, b, y, workspace, 0); }")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "user.c", "libk.a", "-lm", "-o", "k.so"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "k.so"))
    library.start()
    addresses = list(map(address, [*arrays, result]))

    def action() -> Any:
        library.call(*addresses)
        return result

    return action


def as_process(command: list[Any], folder: Path) -> Action:
    def action() -> Any:
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return np.load(folder / "y.npy", mmap_mode="r")

    return action


def through_command(case: Case, arrays: list[Any], result: Any, folder: Path) -> Action:
    for name, array in zip("ab", arrays, strict=True):
        np.save(folder / name, array)
    inputs = ["--input", "a=a.npy", "--input", "b=b.npy"]
    return as_process([COMMAND, "run", write_script(case, result, folder), *inputs, "--output", "."], folder)


def numpy_script(case: Case, folder: Path) -> Action:
    """What the command stands in for: a process that reads the same files, and writes the result."""
    code = f"""import sys; sys.path[0] = {str(HERE)!r}
import numpy as np
from drawn import Case
np.save("y", {case!r}.function()(np.load("a.npy", mmap_mode="r"), np.load("b.npy", mmap_mode="r")))"""
    return as_process([sys.executable, "-c", code], folder)


INTERFACES = {"c++": through_cpp, "export": through_export, "command": through_command}
