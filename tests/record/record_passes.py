"""Records what TVM 0.19's passes make of the programs of pass_programs/NAME.py, in tests/cases/passes/NAME.jsonl.

python tests/record/record_passes.py [NAME...]
"""

import argparse
import importlib
import json
import re
import sys

import tvm
from pass_cases import PassCase
from record import CONFIG, FOLDER, Record, encode, print_module
from tvm import relay

KINDS = {"f": "float", "i": "int", "u": "uint"}


def parse(text: str, case: PassCase) -> tvm.IRModule:
    text = re.sub(r"\$(\d+)", r"meta[relay.Constant][\1]", text)
    text = re.sub(r"\b([fiu])(\d+)\[(.*?)\]", lambda m: f"Tensor[({m[3]}), {KINDS[m[1]]}{m[2]}]", text)
    table = {"relay.Constant": [relay.const(values, str(values.dtype)) for values in case.constants]}
    return relay.transform.InferType()(relay.parse(f'#[version = "0.0.5"]\n{text}', init_meta_table=table))


def transform(case: PassCase) -> tvm.IRModule:
    options = dict(case.options)
    # TVM takes this one from the context.
    depth = {"relay.FuseOps.max_depth": options.pop("max_depth")} if "max_depth" in options else {}
    with tvm.transform.PassContext(opt_level=3, config=CONFIG | depth):
        after = getattr(relay.transform, case.transform)(**options)(parse(case.text, case))
    return relay.transform.InferType()(after)


def expected_of(case: PassCase) -> tvm.IRModule:
    if case.instead is None:
        return transform(case)
    instead = parse(case.instead, case)
    try:
        agrees = tvm.ir.structural_equal(transform(case), instead)
    except tvm.TVMError:
        agrees = False
    if agrees:
        raise ValueError("TVM gives that program too")
    return instead


def print_briefly(module: tvm.IRModule) -> str:
    """Without the comments, so that no type of TVM's helps a pass."""
    return re.sub(r" /\* (ty|span)=.*? \*/", "", print_module(module))


def record(case: PassCase, topic: str) -> Record:
    return {
        "name": f"{topic}/{case.name}",
        "pass": case.transform,
        "options": dict(case.options),
        "text": print_briefly(parse(case.text, case)),
        "after": print_briefly(expected_of(case)),
        "inputs": {name: encode(values) for name, values in case.inputs.items()} if case.runs else None,
    }


def record_file(topic: str) -> bool:
    """Whether every case was recorded. One that fails is reported and left out."""
    cases: list[PassCase] = importlib.import_module(f"pass_programs.{topic}").CASES
    lines = []
    for case in cases:
        try:
            lines.append(json.dumps(record(case, topic), separators=(",", ":")) + "\n")
        except Exception as error:  # TVM raises errors of many classes.
            print(f"{topic}/{case.name}: {str(error).strip()[-300:]}", file=sys.stderr)
    (FOLDER.parent / "cases" / "passes" / f"{topic}.jsonl").write_text("".join(lines))
    print(f"{topic}.jsonl: {len(lines)} of {len(cases)} cases")
    return len(lines) == len(cases)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=sorted(path.stem for path in FOLDER.glob("pass_programs/*.py")))
    complete = [record_file(name) for name in parser.parse_args().names]
    return 0 if all(complete) else 1


if __name__ == "__main__":
    sys.exit(main())
