"""scikit-build-core's backend, whose wheels also carry the shared libraries that a user's machine may lack."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        bare = Path(scratch, build.build_wheel(scratch, config_settings, metadata_directory))
        repaired = Path(scratch, "repaired")
        # A manylinux tag for a new compiler on an older system would keep the wheel off the very machine that built it.
        repair = [
            sys.executable,
            "-m",
            "auditwheel",
            "repair",
            "--no-update-tags",
            "--wheel-dir",
            str(repaired),
            str(bare),
        ]
        # It refuses a system that is newer than any it knows. There, the wheel uses the system's libraries.
        (wheel,) = repaired.iterdir() if subprocess.run(repair, check=False).returncode == 0 else [bare]
        shutil.copy(wheel, wheel_directory)
        return wheel.name
