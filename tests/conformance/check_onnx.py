"""Runs ONNX's checker on the files in a folder. Usage: python check_onnx.py FOLDER

A file N.ROUTE.onnx is excused if it was written from an N.source.onnx that the checker refuses too.
"""

import sys
from pathlib import Path

import onnx


def complaint(path):
    try:
        onnx.checker.check_model(str(path), full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return " ".join(str(error).split())[:300]
    return None


folder = Path(sys.argv[1])
names = (folder / "names.txt").read_text().split("\n")
counts = {"passed": 0, "failed": 0, "excused": 0}
for path in sorted(folder.glob("*.onnx")):
    number, route, _ = path.name.split(".")
    if route == "source":
        continue
    source = folder / f"{number}.source.onnx"
    found = complaint(path)
    outcome = "passed" if not found else "excused" if source.exists() and complaint(source) else "failed"
    counts[outcome] += 1
    if outcome == "failed":
        print(f"FAIL {names[int(number)]} ({route}): {found}")
print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
sys.exit(counts["failed"] > 0 or counts["passed"] == 0)
