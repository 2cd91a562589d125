"""Stands in for a training script, whose line 8 is patched, and for a test on PyPTO's device."""

import sys
from pathlib import Path

Path("output/output_1").mkdir(parents=True, exist_ok=True)
log = Path("output/output_1/bubble_analysis.log")
WORKERS = 1
log.write_text(f"[AIC_0] Execute task num:1\n    Core Total Work Time: {WORKERS + 1}\n")
print("epoch", len(sys.argv) / (WORKERS + 1), "s")
