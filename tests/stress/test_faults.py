"""The command under kills, a full disk, a damaged cache, a crowd, and input past its limits."""

import contextlib
import gzip
import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

COMMAND = Path(__file__).parents[2] / "build/bin/tensmith"
MATMUL = "matmul:m=23,n=57,k=31"
FILES = {
    "scale.c": "void scale(float* y, const float* x) { for (int i = 0; i < 4096; ++i) y[i] = 2 * x[i]; }",
    "kernel.toml": """
        parameters.UNUSED = "range(10000)"
        [kernel]
        file = "scale.c"
        function = "scale"
        arguments = [
          { name = "y", type = "f32", shape = 4096, role = "out" },
          { name = "x", type = "f32", shape = 4096 },
        ]""",
    "command.toml": """
        parameters.n = "range(10000)"
        [command]
        run = ["sh", "-c", "setsid sleep 60 & echo $0", "{n}"]
        objective = { regex = '(\\d+)' }""",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("work", "scratch"):
        (tmp_path / name).mkdir()
    for name, text in FILES.items():
        (tmp_path / "work" / name).write_text(text)
    monkeypatch.chdir(tmp_path / "work")
    for variable, name in (("TMPDIR", "scratch"), ("XDG_CACHE_HOME", "cache"), ("TENSMITH_DB", "results.db")):
        monkeypatch.setenv(variable, str(tmp_path / name))
    return tmp_path


def start(*words, **options):
    return subprocess.Popen([COMMAND, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def succeed(*words):
    process = start(*words, "--json")
    out, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return [json.loads(line) for line in out.splitlines()]


def stored_trials(database):
    if not database.exists():
        return 0
    with contextlib.closing(sqlite3.connect(database)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return sum(problem["trials"] for problem in succeed("db", "list", "--db", database))


def lines_in(log):
    return log.read_text().count("\n") if log.exists() else 0


def processes_in(folder):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if f"TMPDIR={folder}/".encode() in environment.read_bytes():
                found.append((environment.parent / "cmdline").read_text())
    return found


def kill_within(seconds, chance, *words):
    process = start(*words, start_new_session=True)
    time.sleep(chance.uniform(0, seconds))
    chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
    process.communicate()


def check_nothing_is_left(folder):
    succeed("tune", "kernel.toml", "--trials", "1")
    deadline = time.monotonic() + 5
    while processes_in(folder) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert processes_in(folder) == []
    assert [path for path in (folder / "scratch").iterdir() if path.suffix != ".lock"] == []


@pytest.mark.parametrize("problem", [MATMUL, "kernel.toml", "command.toml"])
def test_killed_tuners_lose_no_trial_and_leave_nothing(folder, problem):
    chance, stored = random.Random(1), 0
    for run in range(50):
        log = folder / f"{run}.log"
        kill_within(0.8, chance, "tune", problem, "--budget", "1h", "--log", log)
        before, stored = stored, stored_trials(folder / "results.db")
        assert stored >= before + lines_in(log)
    assert stored > 0
    check_nothing_is_left(folder)
    assert succeed("verify", problem)[0]["passed"]


def test_a_killed_merge_adds_everything_or_nothing(folder):
    succeed("tune", MATMUL, "kernel.toml", "--trials", "20", "--db", "theirs.db")
    began = time.monotonic()
    succeed("db", "merge", "theirs.db", "--db", "whole.db")
    seconds, chance = time.monotonic() - began, random.Random(2)
    for run in range(50):
        database = folder / f"{run}.db"
        kill_within(1.2 * seconds, chance, "db", "merge", "theirs.db", "--db", database)
        assert stored_trials(database) in (0, stored_trials(Path("whole.db")))
    assert stored_trials(Path("theirs.db")) == 40
    check_nothing_is_left(folder)


@pytest.mark.parametrize("kilobytes", [16, 96, 160])
def test_a_full_disk_is_named_and_keeps_what_was_finished(folder, kilobytes):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode != 0:
        pytest.skip("no mount namespace can be made here")
    script = f"""mkdir disk kept && mount -t tmpfs -o size={kilobytes}k tmpfs disk || exit
        XDG_CACHE_HOME=$PWD/disk "$0" tune {MATMUL} --budget 1m --db disk/results.db --log log; status=$?
        cp -r disk/. kept; exit $status"""
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, COMMAND]
    done = subprocess.run(words, check=False, capture_output=True, text=True)
    assert done.returncode in (1, 2) and ("full" in done.stderr or "No space" in done.stderr), done.stderr
    assert stored_trials(Path("kept/results.db")) >= lines_in(Path("log"))
    succeed("tune", MATMUL, "--trials", "2", "--db", "kept/results.db")
    check_nothing_is_left(folder)


def test_a_damaged_cache_runs_no_wrong_kernel(folder):
    x, chance = np.arange(100, dtype=np.float32), random.Random(3)
    np.save("x.npy", x)
    for addend in range(40):
        Path("add.tsm").write_text(f"x = input(f32, [100])\ny = x + {addend % 4}\noutput(y)")
        succeed("run", "add.tsm", "--input", "x=x.npy", "--output", "out")
        assert np.array_equal(np.load("out/y.npy"), x + addend % 4)
        files = [path for path in (folder / "cache").rglob("*") if path.is_file()]
        contents = [path.read_bytes() for path in files]
        for path, whole in zip(files, contents, strict=True):
            cut = chance.randrange(len(whole) + 1)
            path.write_bytes(chance.choice([whole[:cut], whole[:cut] + b"\xcc" + whole[cut + 1 :], *contents]))
        assert files


def test_sixteen_processes_share_a_database(folder):
    problems = [MATMUL, "softmax:shape=4x32", "kernel.toml", "command.toml"] * 4
    crowd = [
        start("tune", problem, "--trials", "4", "--log", folder / f"{n}.log") for n, problem in enumerate(problems)
    ]
    for process in crowd:
        errors = process.communicate(timeout=280)[1]
        assert process.returncode == 0, errors
    assert stored_trials(folder / "results.db") == sum(map(lines_in, folder.glob("*.log"))) > 16
    check_nothing_is_left(folder)


def job_with(values):
    return FILES["kernel.toml"].replace("range(10000)", values)


PAST_THE_LIMITS = {
    "range.toml": lambda: job_with("range(10**12)"),
    "power.toml": lambda: job_with("[9**9**9]"),
    "loops.toml": lambda: job_with("[0 for a in range(10**6) for b in range(10**6) if a < 0]"),
    "text.toml": lambda: job_with("['a' * 10**12]"),
    "nested.toml": lambda: "a = " + "[" * 100_000,
    "power.tsm": lambda: "n = 9**9**9",
    "overflow.tsm": lambda: "output(y=input(f32, [2**32, 2**32, 2**32]))",
    "rank.tsm": lambda: "x = input(f32, [1] * 1000)",
    "nested.tsm": lambda: "n = " + "(" * 100_000,
    "chain.tsm": lambda: "n = 1" + " + 1" * 100_000,
    "nested.json": lambda: '{"results": ' + "[" * 1_000_000,
    "bomb.csv.gz": lambda: gzip.compress(b"1,2\n" * 2**22) * 1000,
}


@pytest.mark.parametrize("name", PAST_THE_LIMITS)
def test_input_past_a_limit_is_refused_within_caps(name):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    content = PAST_THE_LIMITS[name]()
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    process = start("space", name, preexec_fn=cap)
    errors = process.communicate()[1]
    assert process.returncode == 2 and name in errors, errors
