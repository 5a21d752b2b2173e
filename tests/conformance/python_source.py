"""Runs generated Python on TVM 0.19, and sorts the cases by whether it builds the program that TVM parses.

Each line of the input is a JSON object: `name`, Relay `text`, Python `source`, and `constants` as an .npz in base64.
"""

import base64
import io
import json
import sys
from typing import Any

import numpy as np
import tvm
from tvm import relay


def verdict(case: dict[str, str]) -> str:
    arrays = np.load(io.BytesIO(base64.b64decode(case["constants"])))
    scope: dict[str, Any] = {}
    exec(case["source"], scope)
    built = scope["build"]([arrays[str(index)] for index in range(len(arrays))])
    module = built if isinstance(built, tvm.IRModule) else tvm.IRModule.from_expr(built)
    infer = relay.transform.InferType()
    typed = infer(module)
    try:
        parsed = infer(relay.parse(case["text"]))
    except Exception:  # TVM raises several kinds, for calls that its own printer wrote.
        return "unparsed"
    return "equal" if tvm.ir.structural_equal(typed, parsed) else "different"


if __name__ == "__main__":
    names: dict[str, list[str]] = {"equal": [], "different": [], "unparsed": []}
    for each in map(json.loads, sys.stdin):
        names[verdict(each)].append(each["name"])
    print(json.dumps(names))
