"""Checks format, layering and static analysis in the folders given, or everywhere. Run it through `make lint`."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import layers

BUILD = Path("build-lint")


def run(*command: str | Path) -> bool:
    """Runs a tool, and shows its output in one piece if it fails."""
    result = subprocess.run(command, check=False, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def project_files(folders: list[str]) -> list[Path]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *folders]
    return [path for path in map(Path, subprocess.check_output(listing, text=True).split("\0")) if path.is_file()]


def sources_of(unit: Path) -> set[Path]:
    """A unity file stands for the sources that it includes."""
    if unit.parent.name != "Unity":
        return {unit.resolve()}
    return {Path(name).resolve() for name in re.findall(r'#include "(.+)"', unit.read_text(encoding="utf-8"))}


def tidy(files: list[Path]) -> bool:
    """Most of clang-tidy's time goes on library headers, so it reads each folder as one unit, the largest first."""
    wanted = {path.resolve() for path in files}
    units = {Path(entry["file"]) for entry in json.loads((BUILD / "compile_commands.json").read_bytes())}
    chosen = [unit for unit in units if sources_of(unit) & wanted]
    chosen.sort(key=lambda unit: -sum(source.stat().st_size for source in sources_of(unit)))
    ours = f"--header-filter=^{re.escape(str(Path.cwd()))}/[^/]+/"
    generated = f"--exclude-header-filter=^{re.escape(str(BUILD.resolve()))}/"
    # Left to itself, it would read the headers of the system's GCC, which may be an older one.
    runtime = Path(subprocess.check_output(["g++", "-print-libgcc-file-name"], text=True).strip())
    options = ["-p", str(BUILD), ours, generated, f"--extra-arg=--gcc-install-dir={runtime.parent}"]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(lambda unit: run("clang-tidy-22", *options, unit), chosen)))


def keeps_layers(files: list[Path]) -> bool:
    messages = list(layers.violations(files))
    for message in messages:
        print(message)
    return not messages


def main(folders: list[str]) -> int:
    files = project_files(folders)
    if not files:
        sys.exit(f"No files of the project are in: {' '.join(folders)}")
    cpp = [path for path in files if path.suffix in (".h", ".cpp", ".c")]
    python = [path for path in files if path.suffix in (".py", ".pyi")]
    typed = [path for path in python if path.parts[0] != "tests"]
    checks: list[tuple[str, list[Path], Callable[[list[Path]], bool]]] = [
        ("clang-format", cpp, lambda paths: run("clang-format-22", "--dry-run", "--Werror", *paths)),
        ("layers", cpp, keeps_layers),
        ("ruff check", python, lambda paths: run(sys.executable, "-m", "ruff", "check", *paths)),
        ("ruff format", python, lambda paths: run(sys.executable, "-m", "ruff", "format", "--diff", *paths)),
        ("mypy", typed, lambda paths: run(sys.executable, "-m", "mypy", *paths)),
        ("clang-tidy", cpp, tidy),
    ]
    status = 0
    for name, paths, check in checks:
        if paths:
            passed = check(paths)
            print(f"{name}: {len(paths)} files, {'clean' if passed else 'FAILED'}", flush=True)
            status |= not passed
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
