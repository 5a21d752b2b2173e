"""A small ONNX model written in ONNX's text syntax, with the inputs to run it on."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
import onnx.parser
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
# A number stands for a symbolic dimension, and anything else for an input's value.
Run = Mapping[str, ArrayLike]

IR_VERSION = 10
# The version at which a graph imports each other domain that it uses.
DOMAINS = {"com.microsoft": 1, "ai.onnx.ml": 3, "ai.onnx.preview": 1, "local": 1, "ai.example": 1}


@dataclass(frozen=True)
class Case:
    name: str
    opset: int
    graph: str
    runs: Sequence[Run] = field(default_factory=lambda: [{}])
    # Inputs to turn into initializers, separated by spaces.
    weights: str = ""
    # Inputs to keep above zero.
    positive: str = ""
    tolerance: float = 1e-4
    slack: int = 0
    # For what onnxruntime cannot run, ONNX's reference implementation gives the results.
    by_reference: bool = False
    # A domain and its dot, to drop for the recording, where onnxruntime has the operator only in ONNX's own.
    recorded_without: str = ""
    ir_version: int = IR_VERSION

    def draw(self, info: onnx.ValueInfoProto, run: Run) -> Array:
        """The input's value in `run`, or a random one."""
        dtype = onnx.helper.tensor_dtype_to_np_dtype(info.type.tensor_type.elem_type)
        if info.name in run:
            return np.array(run[info.name], dtype)
        shape = [run[dim.dim_param] if dim.dim_param else dim.dim_value for dim in info.type.tensor_type.shape.dim]
        random = np.random.default_rng(zlib.crc32(f"{self.name} {info.name} {shape}".encode()))
        if dtype.kind == "f":
            values = random.standard_normal(shape)
            return np.array(abs(values) + 0.1 if info.name in self.positive.split() else values, dtype)
        # onnxruntime's products of full-range bytes saturate on some processors.
        low, high = {"bool": (0, 2), "uint8": (0, 256), "int8": (-64, 64)}.get(dtype.name, (0, 4))
        return np.array(random.integers(low, high, shape), dtype)

    def model(self) -> onnx.ModelProto:
        model = parse(self.opset, self.graph, self.ir_version)
        for info in [info for info in model.graph.input if info.name in self.weights.split()]:
            model.graph.initializer.append(onnx.numpy_helper.from_array(self.draw(info, {}), info.name))
            model.graph.input.remove(info)
        return model


def parse(opset: int, graph: str, ir_version: int = IR_VERSION) -> onnx.ModelProto:
    """`graph` is a signature and a body, perhaps followed by functions."""
    others = [f'"{domain}": {version}' for domain, version in DOMAINS.items() if f"{domain}." in graph]
    imports = ", ".join([f'"": {opset}', *others])
    return onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: [{imports}]> main {graph}")
