"""Records the models of models/NAME.py, with onnxruntime's results, in tests/fixtures/onnx/NAME.jsonl.

python tests/onnx/record.py [NAME...]
"""

import base64
import importlib
import json
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.reference
import onnxruntime
from case import Array, Case

FOLDER = Path(__file__).parent
FIXTURES = FOLDER.parent / "fixtures" / "onnx"
Record = dict[str, Any]


def encode(array: Array) -> Record:
    return {"dtype": array.dtype.name, "shape": list(array.shape), "data": base64.b64encode(array.tobytes()).decode()}


def run_unoptimized(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if any(node.op_type == "DynamicQuantizeLSTM" for node in model.graph.node):
        # Products of bytes saturate on processors with AVX2 but no VNNI. The cure is a pass of the extended level.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.add_session_config_entry("session.x64quantprecision", "1")
    results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)
    # ZipMap gives a map for each row.
    return [np.float32([[*row.values()] for row in r]) if isinstance(r, list) else r for r in results]


def operators_of(nodes: Iterable[onnx.NodeProto]) -> set[str]:
    """With those of subgraphs, and spelt as in the tables of converters."""
    found = set()
    for node in nodes:
        found.add(f"{node.domain}.{node.op_type}".removeprefix("."))
        for attribute in node.attribute:
            found |= operators_of(attribute.g.node)
    return found


def record(case: Case) -> Record:
    model = case.model()
    recorded = replace(case, graph=case.graph.replace(case.recorded_without, "")).model()
    runs = []
    for run in case.runs:
        inputs = {info.name: case.draw(info, run) for info in model.graph.input}
        if case.by_reference:
            outputs = onnx.reference.ReferenceEvaluator(recorded).run(None, inputs)
        else:
            outputs = run_unoptimized(recorded, inputs)
        runs.append(
            {
                "inputs": {name: encode(array) for name, array in inputs.items()},
                "outputs": {info.name: encode(array) for info, array in zip(model.graph.output, outputs, strict=True)},
            }
        )
    return {
        "name": case.name,
        "operators": sorted(operators_of(node for body in [model.graph, *model.functions] for node in body.node)),
        "model": base64.b64encode(model.SerializeToString()).decode(),
        "tolerance": case.tolerance,
        "slack": case.slack,
        "runs": runs,
    }


def main() -> None:
    for name in sys.argv[1:] or sorted(path.stem for path in (FOLDER / "models").glob("*.py")):
        cases: list[Case] = importlib.import_module(f"models.{name}").CASES
        lines = [json.dumps(record(case), separators=(",", ":")) + "\n" for case in cases]
        (FIXTURES / f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
