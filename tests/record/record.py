"""Records the programs of programs/NAME.py, with the results that TVM 0.19 gives, in tests/cases/NAME.jsonl.

    python tests/record/record.py [NAME...] [--again]

A case whose program and inputs are unchanged keeps its results, unless --again is given.
"""

import argparse
import base64
import importlib
import json
import os
import sys
import zlib
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tvm
from cases import Array, Case
from tvm import relay

FOLDER = Path(__file__).parent
Record = dict[str, Any]
# For a recent LLVM, TVM emits invalid debug information on the temporaries that these two passes make.
CONFIG = {"tir.disable_vectorize": True, "tir.disable_cse_tir": True}

os.environ.setdefault("TOPHUB_LOCATION", "NONE")  # Or TVM tries to download tuning logs.


def encode(array: Array) -> Record:
    return {"dtype": str(array.dtype), "shape": list(array.shape), "data": base64.b64encode(array.tobytes()).decode()}


def make_module(case: Case, arrays: dict[str, Array]) -> tvm.IRModule:
    variables = []
    for (name, array), spec in zip(arrays.items(), case.inputs, strict=True):
        shape = [relay.Any() if axis in spec.unknown_axes else extent for axis, extent in enumerate(array.shape)]
        variables.append(relay.var(name, shape=shape, dtype=str(array.dtype)))
    body = case.build(*variables)
    if isinstance(body, tvm.IRModule):
        return body
    return tvm.IRModule.from_expr(relay.Function(variables, as_expression(body)))


def as_expression(body: object) -> relay.Expr:
    if isinstance(body, list | tuple):
        return relay.Tuple([as_expression(field) for field in body])
    return body.astuple() if isinstance(body, relay.TupleWrapper) else body


def print_module(module: tvm.IRModule) -> str:
    """With the table of metadata, in few bytes, only if the text needs it."""
    text = module.astext(show_meta_data=False)
    if "meta[" not in text:
        return text
    text, table = module.astext(show_meta_data=True).split("#[metadata]")
    return f"{text}#[metadata]\n{json.dumps(json.loads(table), separators=(',', ':'))}"


def flatten(value: object) -> list[Array]:
    if isinstance(value, tvm.nd.NDArray):
        return [value.numpy()]
    return [tensor for field in value for tensor in flatten(field)]


def run_on_tvm(module: tvm.IRModule, arrays: dict[str, Array]) -> list[Array]:
    with tvm.transform.PassContext(opt_level=1, config=CONFIG):  # The lowest level that lowers qnn operators.
        return flatten(relay.create_executor("vm", mod=module, target="llvm").evaluate()(*arrays.values()))


def check_refused(module: tvm.IRModule, arrays: dict[str, Array]) -> None:
    try:
        run_on_tvm(module, arrays)
    except Exception:  # TVM raises errors of many classes.
        return
    raise ValueError("TVM accepts this program")


def record(case: Case, name: str, earlier: Record) -> Record:
    generator = np.random.default_rng(zlib.crc32(case.name.encode()))
    arrays = {f"x{index}": np.asarray(spec.make(generator)) for index, spec in enumerate(case.inputs)}
    module = make_module(case, arrays)
    if case.mentions is None:
        module = relay.transform.InferType()(module)
    program = {"name": name, "text": print_module(module), "inputs": {key: encode(x) for key, x in arrays.items()}}
    unchanged = all(earlier.get(key) == value for key, value in program.items())
    if case.mentions is not None:
        if case.tvm_refuses and not unchanged:
            check_refused(module, arrays)
        return program | {"error": {"mentions": list(case.mentions)}}
    if case.reference is not None:
        with np.errstate(all="ignore"):
            outputs = [encode(np.asarray(result)) for result in case.reference(*arrays.values())]
    elif unchanged and "outputs" in earlier:
        outputs = earlier["outputs"]
    else:
        outputs = [encode(result) for result in run_on_tvm(module, arrays)]
    return program | {"outputs": outputs, "tolerance": case.tolerance, "slack": case.slack}


def cases_of(topic: str) -> list[Case]:
    return importlib.import_module(f"programs.{topic}").CASES


def record_or_explain(topic: str, index: int, name: str, earlier: Record) -> Record | str:
    try:
        return record(cases_of(topic)[index], name, earlier)
    except Exception as error:
        return f"{type(error).__name__}: {str(error).strip()[-300:]}"


def start_worker() -> ProcessPoolExecutor:
    """TVM runs in a process of its own, since some programs crash it and it prints what it refuses."""
    return ProcessPoolExecutor(1, initializer=os.dup2, initargs=(os.open(os.devnull, os.O_WRONLY), 2))


def record_file(topic: str, again: bool) -> bool:
    """Whether every case was recorded. One that fails is reported and left out."""
    path = FOLDER.parent / "cases" / f"{topic}.jsonl"
    lines = path.read_text().splitlines() if path.exists() and not again else []
    earlier = {entry["name"]: entry for entry in map(json.loads, lines)}
    cases = cases_of(topic)
    records: dict[str, Record] = {}
    worker = start_worker()
    for index, case in enumerate(cases):
        name = f"{topic}/{case.name}"
        try:
            outcome = worker.submit(record_or_explain, topic, index, name, earlier.get(name, {})).result()
        except BrokenExecutor:
            outcome, worker = "TVM crashed", start_worker()
        if name in records or isinstance(outcome, str):
            print(f"{name}: {'the name is taken' if name in records else outcome}", file=sys.stderr)
        else:
            records[name] = outcome
    worker.shutdown()
    path.write_text("".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in records.values()))
    print(f"{path.name}: {len(records)} of {len(cases)} cases")
    return len(records) == len(cases)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=sorted(path.stem for path in FOLDER.glob("programs/*.py")))
    parser.add_argument("--again", action="store_true")
    arguments = parser.parse_args()
    complete = [record_file(name, arguments.again) for name in arguments.names]
    return 0 if all(complete) else 1


if __name__ == "__main__":
    sys.exit(main())
