// The Python script that comes with a reproducer. It reads all names from the files, so none is ever part of its code.

import { checkString, describe, refuse } from "../checks.js";
import type { OnnxTestOptions } from "./types.js";

export function scriptFor({ provider = "CPUExecutionProvider", tolerance, difference }: OnnxTestOptions): string {
  if (!/^\w+$/.test(checkString(provider, "provider")))
    refuse(`provider must be a name such as CUDAExecutionProvider, but is ${describe(provider)}`);
  for (const [name, value] of Object.entries({ tolerance, difference })) {
    if (value !== undefined && !(Number.isFinite(value) && value >= 0))
      refuse(`${name} must be a number of 0 or more, but is ${describe(value)}`);
  }
  return `"""Runs model.onnx on onnxruntime, and compares its outputs with the expected ones.

    pip install onnx onnxruntime
    python reproduce.py [PROVIDER]

It exits with 1 if they differ, or if an output holds a NaN.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort

FOLDER = Path(__file__).parent
PROVIDER = sys.argv[1] if len(sys.argv) > 1 else "${provider}"
# The largest difference of floats that is allowed, as a share of the largest expected magnitude. None follows the dtype.
TOLERANCE = ${tolerance ?? "None"}
# The difference that was found, if one was. At most half of it is allowed.
FOUND = ${difference ?? "np.inf"}


def read(kind):
    files = (FOLDER / "test_data_set_0").glob(f"{kind}_*.pb")
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in map(onnx.load_tensor, map(str, files))}


def fault(actual, expected):
    if actual.shape != expected.shape:
        return f"has shape {actual.shape}, not {expected.shape}"
    dtype, differs = expected.dtype, actual != expected
    if dtype.kind != "f":
        # Two sound engines may round a quantised number to neighbouring steps.
        allowed = int(dtype.name in ("int8", "uint8"))
        gap = max((abs(int(a) - int(b)) for a, b in zip(actual[differs], expected[differs])), default=0)
    elif np.isnan(actual).any() or np.isnan(expected).any():
        return f"has {np.isnan(actual).sum()} NaN of {actual.size}; the expected tensor has {np.isnan(expected).sum()}"
    else:
        share = {"float16": 1e-2, "float32": 1e-4}.get(dtype.name, 1e-9) if TOLERANCE is None else TOLERANCE
        allowed = share * float(abs(expected[np.isfinite(expected)]).max(initial=0))
        gap = abs(actual[differs].astype(float) - expected[differs]).max(initial=0)
    allowed = min(allowed, FOUND / 2)
    return f"differs by up to {gap:.6g}, where {allowed:.3g} is allowed" if gap > allowed else None


def check(provider, level):
    options = ort.SessionOptions()
    options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, level)
    session = ort.InferenceSession(str(FOLDER / "model.onnx"), options, providers=[provider])
    if session.get_providers()[0] != provider:
        sys.exit(f"{provider} is not available; this onnxruntime has {ort.get_available_providers()}")
    expected = read("output")
    actual = session.run(list(expected), read("input"))
    faults = {name: fault(value, expected[name]) for name, value in zip(expected, actual)}
    for name, found in faults.items():
        print(f"onnxruntime {ort.__version__}, {provider}, {level}: {name!r} {found or 'is as expected'}")
    return any(faults.values())


runs = [(PROVIDER, "ORT_ENABLE_ALL"), (PROVIDER, "ORT_DISABLE_ALL"), ("CPUExecutionProvider", "ORT_DISABLE_ALL")]
sys.exit(any([check(*run) for run in dict.fromkeys(runs)]))
`;
}
