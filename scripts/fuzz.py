"""Fuzzes the readers of files with libFuzzer. Run it through `make fuzz`. Findings go to build-fuzz/findings."""

import argparse
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from onnx.backend.test.case import node

BUILD = Path("build-fuzz")
LONGEST = 8192
READERS = ("tsm", "toml", "npy", "onnx", "results", "problems")
TEXTS = {
    "tsm": ["n = sum([2**i // 3 for i in range(4) if i % 2])\nx = input(f32, [n, 8])\ny = x[::2, None].T\noutput(y)"],
    "results": [
        'Title\na;b;time (ms);status\n0,5;"[8, 4]";1,25;ok\n2;x;;failed\n',
        '{"input": ["llvm", "t", [], {}], "config": {"entity": [["a", "ot", 1]]}, "result": [[0.1], 0, 1, 1], '
        '"version": 0.2}\n',
        '{"results": [{"configuration": {"a": 1}, "invalidity": "correct", "objectives": ["time"], '
        '"measurements": [{"name": "time", "value": 1, "unit": "ms"}]}]}',
    ],
    "problems": [
        "real_forward_len_8_6_single_op_batch_2_istride_6_1_R_ostride_4_1_HI_idist_48_odist_32_ioffset_0_0_ooffset_0_0",
        '{"problems": [{"length": [100], "nbatch": 1, "direction": -1, "inplace": false, "precision": "single"}]}',
        "{n:>4d} {x:+.2e} {s!r:^8} {{",
    ],
}


def write_seeds(reader: str, corpus: Path) -> None:
    outside = Path(os.environ.get("TENSMITH_DATA", BUILD), "formats")
    files = {
        "tsm": Path("kernels").glob("*.tsm"),
        "toml": Path("examples").rglob("*.toml"),
        "results": outside.glob("kt_cache/*.json"),
        "problems": outside.glob("t1/*.json"),
    }
    for file in files.get(reader, ()):
        shutil.copyfile(file, corpus / file.name)
    for number, text in enumerate(TEXTS.get(reader, ())):
        (corpus / str(number)).write_text(text)
    if reader == "npy":
        np.save(corpus / "a", np.ones((2, 3), ">f4", order="F"))
        np.savez(corpus / "b", a=np.arange(3), b=np.array(1j))
        np.savez_compressed(corpus / "c", a=np.ones(40, bool))
    if reader == "onnx":
        with warnings.catch_warnings(action="ignore"):
            models = {case.name: case.model.SerializeToString() for case in node.collect_testcases() if case.model}
        for name, model in models.items():
            if len(model) < LONGEST // 4:
                (corpus / name).write_bytes(model)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=READERS)
    parser.add_argument("--seconds", type=int, default=600, help="for each reader")
    arguments = parser.parse_args()
    findings = BUILD / "findings"
    findings.mkdir(exist_ok=True)
    for reader in arguments.readers:
        corpus = BUILD / "corpus" / reader
        corpus.mkdir(parents=True, exist_ok=True)
        write_seeds(reader, corpus)
        limits = [f"-max_total_time={arguments.seconds}", f"-max_len={LONGEST}", "-timeout=20", "-rss_limit_mb=4096"]
        keep_going = ["-fork=1", "-ignore_crashes=1", f"-artifact_prefix={findings}/{reader}-"]
        command = [BUILD / "bin/fuzz_readers", corpus, *limits, *keep_going]
        subprocess.run(command, env=os.environ | {"TENSMITH_READER": reader}, check=False)
    found = sorted(findings.iterdir())
    print(f"{len(found)} findings", *found, sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
