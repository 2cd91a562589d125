"""Runs the examples of the manual and of --help, with their searches cut short."""

import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import onnx
import pytest

import tensmith as ts

PROJECT = Path(__file__).parents[2]
BUILD = PROJECT / "build"
# The examples of these pages build Tensmith, or need a cluster or outside data.
LEFT_OUT = ("installing", "contributing", "numerics", "search", "clusters")
PAGES = {path.stem: path.read_text() for path in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]}
# The examples that are files, by page, language and number.
FILES = {
    ("README", "toml", 0): "examples/stencil/stencil.toml",
    ("exporting", "c", 0): "call.h",
    ("exporting", "c", 1): "parallel.h",
    ("fft", "json", 0): "suite.json",
    ("language", "python", 0): "attention.tsm",
    ("own-kernels", "toml", 0): "saxpy.toml",
    ("own-programs", "toml", 0): "solver.toml",
    ("spaces", "", 1): "results.csv",
    ("suites", "toml", 0): "examples/suite/mine.toml",
}
# What comes before and after a page's commands.
AROUND = {
    "exporting": ("", "./a.out; cc -fopenmp -Iout -include product.h -fsyntax-only parallel.h"),
    "fft": ("", "tensmith verify suite.json"),
    "onnx": ("cp text.onnx model.onnx", ""),
    "own-programs": ("git init --quiet", "grep 'enum { TILE = [1-9][0-9] }' solver.c"),
    "reports": (
        "tensmith tune matmul model.onnx\ntensmith tune results.csv --db random.db; cp {random,learned}.db",
        "",
    ),
    "results": ("SLURM_ARRAY_TASK_ID=3", ""),
    "suites": ("cd examples/suite", ""),
}
BEFORE_CODE = {
    ("onnx", "python", 0): "import shutil; shutil.copy('text.onnx', 'model.onnx')",
    ("layers", "cpp", 0): 'const Traced x = graph.input("image", f32, {1, 2, 8, 8}), '
    'weight = graph.input("w", f32, {4, 2, 3, 3}), bias = graph.input("b", f32, {4});',
}


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)
    return [text for kind, text in found if kind == language]


def examples(language):
    places = [(page, language, n) for page in PAGES if page not in LEFT_OUT for n in range(len(blocks(page, language)))]
    return {place: blocks(place[0], language)[place[2]] for place in places if place not in FILES}


def save_model(name, graph):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> g {graph}'), name)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("manual"), tmp_path, dirs_exist_ok=True)
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TENSMITH_DB", str(tmp_path / "results.db"))
    monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
    for (page, language, number), name in FILES.items():
        Path(name).write_text(blocks(page, language)[number])
    Path("expected.txt").write_text("42\n")
    shutil.copy("solver.toml", "job.toml")
    for name in ("model.onnx", "resnet50.onnx"):
        save_model(name, "(float[64, 64] image) => (float[64, 64] y) { y = Relu(image) }")
    names = ["input_ids", "attention_mask", "token_type_ids"]
    inputs = ", ".join(f"int64[batch_size, sequence_length] {name}" for name in names)
    save_model("text.onnx", f"({inputs}) => (int64[batch_size, sequence_length] y) {{ y = Max({', '.join(names)}) }}")
    np.savez("tokens.npz", **dict.fromkeys(names, np.ones((1, 8), np.int64)))
    np.save("cat.npy", np.ones((64, 64), np.float32))
    for name in "qkv":
        np.save(name, np.ones((256, 64), np.float32))


def run_shell(script):
    script = re.sub(r" --trials \d+", "", script)
    script = re.sub(r"(tensmith +(tune|suite))\b", r"\1 --trials 2", script)
    script = script.replace("--space all", "--space all --stage space")
    # Whether a noisy machine was slower the second time is not the question here.
    script = script.replace("--against", "--threshold 1e4 --against")
    done = subprocess.run(["bash", "-exo", "pipefail", "-c", script], check=False, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize("page", dict.fromkeys(page for page, *_ in examples("sh")))
def test_commands(page):
    before, after = AROUND.get(page, ("", ""))
    run_shell("\n".join([before, *(text for text in blocks(page, "sh") if not text.startswith("make")), after]))


def test_help():
    def examples_of(command):
        return re.findall(r"tensmith .*", run_shell(f"tensmith {command} --help").partition("Examples:")[2])

    commands = ["tune", "run", "verify", "bench", "report", "space", "explain", "export", "list", "devices"]
    commands += ["db list", "db export", "db merge", "db import", "db archive"]
    before = [
        "tensmith tune matmul; tensmith tune job.toml --db other.db; cp other.db shard-1.db",
        "sed -i s/time_ms/energy/ results.csv",
    ]
    lines = [examples_of(command) for command in commands]
    assert all(lines)
    script = "\n".join([*before, *(line for some in lines for line in some)])
    run_shell(script.replace("model.onnx --inputs", "text.onnx --inputs"))


@pytest.mark.parametrize("place", examples("python"), ids=str)
def test_python(place):
    code = BEFORE_CODE.get(place, "") + "\n" + re.sub(r"budget=\d+", "trials=2", examples("python")[place])
    Path("example.py").write_text(code)
    square, tokens = np.ones((64, 64), np.float32), np.ones((1, 8), np.int64)
    given = {"np": np, "onnx": onnx, "ts": ts, "zlib": zlib, "f": ts.jit(lambda a, b: a + b), "data": b"text" * 99}
    given |= dict.fromkeys(["a", "b", "c", "x", "image"], square) | dict.fromkeys(["ids", "mask", "types"], tokens)
    given |= dict.fromkeys("qkv", np.load("q.npy")) | {"n": square.size, "source": Path("add.cl").read_text()}
    exec(compile(code, "example.py", "exec"), given)


def test_cpp():
    source, calls = ['#include "given.h"\nusing namespace tensmith;'], []
    for number, (place, text) in enumerate(examples("cpp").items()):
        code = re.sub(r"#include.*", "", re.sub(r"\.budget_seconds = \d+|\.trials = \d+", ".trials = 2", text))
        source.append(f"struct Example{number} : Given {{ void run() {{ {BEFORE_CODE.get(place, '')}\n{code};\n}} }};")
        calls.append(f"Example{number}().run();")
    Path("main.cpp").write_text("\n".join([*source, "int main() {", *calls, "}"]))
    run_shell(
        f"c++ -std=c++23 -I'{PROJECT}/include' main.cpp -L'{BUILD}/lib' -Wl,-rpath,'{BUILD}/lib' -ltensmith; ./a.out"
    )
