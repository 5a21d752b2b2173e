"""Writes the programs in tests/fixtures/text/ as TVM 0.19 prints them.

python tests/record/text_fixtures.py
"""

from pathlib import Path

import numpy as np
import tvm
from tvm import relay

FOLDER = Path(__file__).parent.parent / "fixtures" / "text"

CONTROL = """
#[version = "0.0.5"]
type List[A] { Cons(A, List[A]), Nil }
def @total(%items: List[Tensor[(2), float32]]) -> Tensor[(2), float32] {
  match (%items) { Cons(%head, %rest) => add(%head, @total(%rest)), Nil => zeros(shape=[2], dtype="float32") }
}
def @main(%x: Tensor[(2), float32]) {
  let %cell = ref(%x);
  let %repeat = fn (%n: int32, %v: Tensor[(2), float32]) -> List[Tensor[(2), float32]] {
    if (equal(%n, 0)) { Nil } else { Cons(%v, %repeat(subtract(%n, 1), multiply(%v, 2f))) }
  };
  let %done = ref_write(%cell, @total(%repeat(3, %x)));
  (ref_read(%cell), negative(%x))
}
"""


def with_metadata() -> tvm.IRModule:
    """Refers to its table for an extent, attributes, whole structures of them, and constants."""
    x = relay.var("x", shape=(tvm.tir.SizeVar("batch", "int32"), 4))
    y = relay.var("y", shape=(6, 4))
    results = [
        relay.split(y, [1, 3])[1],
        relay.cumsum(x, axis=1, exclusive=True),
        relay.nn.dilate(y, (1, 2), 0.5),
        y + relay.const(np.array([10, 20, 30, 40], "float32")),
        relay.const(np.int8(-7)),
    ]
    return tvm.IRModule.from_expr(relay.Function([x, y], relay.Tuple(results)))


def network() -> tvm.IRModule:
    """Has odd names, spans, strings among its attributes, and a constant."""
    data = relay.var("input:0", shape=(1, 4, 4, 2))
    kernel = relay.var("net/conv_1/kernel:0", shape=(3, 3, 2, 3))
    weight = relay.var("fc.0.weight", shape=(4, 12))
    value = relay.nn.conv2d(data, kernel, padding=(1, 1), data_layout="NHWC", kernel_layout="HWIO")
    value = relay.nn.bias_add(value, relay.const(np.array([1, -1, 0.5], "float32")), axis=-1)
    span = tvm.ir.Span(tvm.ir.SourceName("net/conv_1/Relu"), 0, 0, 0, 0)
    value = relay.Call(relay.op.get("nn.relu"), [value], span=span)
    value = relay.nn.max_pool2d(value, pool_size=(2, 2), strides=(2, 2), layout="NHWC")
    halves = relay.split(relay.nn.dense(relay.nn.batch_flatten(value), weight), 2, axis=1)
    result = relay.nn.softmax(halves[0] * relay.const(0.25) - halves[1])
    return tvm.IRModule.from_expr(relay.Function([data, kernel, weight], result))


def main() -> None:
    infer = relay.transform.InferType()
    (FOLDER / "metadata.relay").write_text(with_metadata().astext(show_meta_data=True) + "\n")
    (FOLDER / "network.relay").write_text(infer(network()).astext(show_meta_data=False))
    (FOLDER / "control.relay").write_text(str(infer(relay.fromtext(CONTROL))))


if __name__ == "__main__":
    main()
