"""Writes the .onnx files of tests/fixtures/onnx/, whose results the tests work out by hand, and records the example.

python tests/onnx/files.py
"""

import numpy as np
import onnx
from case import parse
from onnx import TensorProto, helper, numpy_helper
from record import FIXTURES, run_unoptimized

LOCAL = '<domain: "local", opset_import: ["": 18, "local": 1]>'

GRAPHS = {
    "names": f"""(float[batch,length] x, float[batch,1] shift) => (float[batch,length] y)
        <float[1] w = {{2}}, int64[1] flat = {{-1}}> {{
        ["scale"] "3" = Mul(x, w)
        ["same"] copy = Identity("3")
        ["aside"] unused = Neg(x)
        size = Shape(w)
        wanted = Concat<axis=0>(size, flat)
        row = Reshape(copy, wanted)
        ["halves"] left, right = Split<axis=1, num_outputs=2>(row)
        ["block"] y = local.Shift(copy, shift) }}
        {LOCAL} Shift(v, s) => (out) {{ inner = Abs(s)  out = Add(v, inner) }}""",
    "unsupported": """(float[2] x) => (a, b, c, d, e) {
        a = Relu(x)
        ["first"] u, v = ai.example.Mystery<level=3>(x)
        ["after"] b = Gemm(u, v)
        ["second"] c = Cast<to=17>(x)
        ["third"] d = Relu<colour="red">(x)
        e = Add(a, u) }""",
    "random": """(int64 n, float[2000] x) => (uniform, other, like, shaped, normal, coins, classes, kept, rows)
        <float[1,3] logits = {0, -1000, 1.0986123}, float quarter = {0.25}, bool yes = {1}> {
        uniform = RandomUniform<shape=[2000], low=2.0, high=4.0>()
        other = RandomUniform<shape=[2000], low=2.0, high=4.0>()
        like = RandomUniformLike<low=-3.0, high=-1.0, seed=7.0>(x)
        shaped = RandomNormal<shape=[40,50], mean=-2.0, scale=0.5, seed=8.0>()
        normal = RandomNormalLike<mean=1.0, scale=3.0, seed=5.0>(x)
        coins = Bernoulli(x)
        classes = Multinomial<sample_size=2000>(logits)
        kept = Dropout(x, quarter, yes)
        rows = Loop(n, "") <body = b (int64 i, bool c) => (bool d, float[1] r) {
            d = Identity(c)  r = RandomUniform<shape=[1], seed=1.0>() }> }""",
    "default": "(float[3] x, int64[1] k) => (y, i) <int64[1] k = {1}> { y, i = TopK(x, k) }",
    "defaults": """(float[2,3] x, int64[2] s, float[N] b) => (y) <int64[2] s = {3,2}, float[1] b = {1}> {
        r = Reshape(x, s)  size = Shape(r)  f = Flatten<axis=2>(r)  back = Reshape(f, size)  j = Concat<axis=0>(back, r)
        y = Add(j, b) }""",
    "folded": """(float[2,3] x) => (y) <int64[2] s = {3,2}, float p = {2}> { r = Reshape(x, s)  y = Pow(r, p) }""",
    "scans": """(float[T,N] x, int32[K,U] k) => (y, z) {
        y, z = Scan(x, k) <num_scan_inputs=2, scan_input_axes=[0,1], scan_output_axes=[0,1],
            body = b (float[N] u, int32[K] m) => (float[N] v, int32[K] n) { v = Neg(u)  n = Abs(m) }> }""",
    "maps": """(float[A] a, float[B] b) => (y) {
        left = SplitToSequence(a)  right = SplitToSequence(b)
        sums = SequenceMap(left, right) <body = g (float[1] p, float[1] q) => (float[1] r) { r = Add(p, q) }>
        y = ConcatFromSequence<axis=0>(sums) }""",
    "zipped": """(float[N,2] x) => (y) { y = ai.onnx.ml.ZipMap<classlabels_strings=["cat","dog"]>(x) }""",
    "faults": """(float[2,3] x, float[3,2] w, float[2] b) => (y, unit, smooth, root) {
        ["gemm"] y = Gemm(x, w, b)
        ["normalise"] unit = MeanVarianceNormalization<axes=[1]>(x)
        ["elu"] smooth = Elu(x)
        ["halves"] top, bottom = Split<axis=0, num_outputs=2>(x)
        ["sqrt"] root = Sqrt(bottom) }""",
    "separate": """(float[2,3,4] x, float[4,4] w, float[4] b, float[4] gain) => (left, y) <int64[2] sizes = {1,3}> {
        ["product"] p = MatMul(x, w)
        ["bias"] biased = Add(p, b)
        ["norm"] n = LayerNormalization(biased, gain)
        ["gate"] s = Sigmoid(n)
        ["swish"] a = Mul(n, s)
        ["halves"] left, right = Split<axis=2>(a, sizes)
        ["last"] y = Softsign(right) }""",
    "joined": """(float[2,3,4] x, float[4,4] w, float[4] b, float[4] gain) => (l, r) <int64[2] sizes = {1,3}> {
        ["P"] e = Einsum<equation="bij,jk->bik">(x, w)
        ["B"] f = Sum(e, b)
        ["N"] g = LayerNormalization(f, gain)
        ["G"] h = com.microsoft.QuickGelu<alpha=1.0>(g)
        ["H"] l, m = Split<axis=2>(h, sizes)
        ["L"] r = Softsign(m) }""",
    "constants": """(float[2] x) => (y) {
        ["two"] k = Constant<value_float=2.0>()  ["other"] c = Constant<value_float=3.0>()
        ["scale"] p = Mul(x, k)  ["shift"] y = Add(p, c) }""",
    "renumbered": """(float[2] x) => (y) {
        ["two"] k = Constant<value_float=2.0>()  ["other"] c = Constant<value_float=-3.0>()
        ["scale"] p = Mul(x, k)  ["shift"] y = Sub(p, c) }""",
    "cancelling": """(float[1,2,64] x, float[64,2] w) => (y) { ["product"] y = MatMul(x, w) }""",
    "lookup": '(float[3] x, int64[2] i) => (y) { ["lookup"] y = Gather(x, i) }',
    "cycle": '(float[1] x) => (y) { ["first"] y = Add(x, z)  ["second"] z = Neg(y) }',
    "undefined": '(float[1] input) => (y) { ["reader"] y = Neg(inptu) }',
    "twice": "(float[1] x) => (y) { y = Neg(x)  y = Abs(x) }",
    "misfit": '(float[2,3] x, float[4,5] w) => (y) { ["/fc/MatMul"] y = MatMul(x, w) }',
    "recursive": f"""(float[1] x) => (y) {{ y = local.Ping(x) }}
        {LOCAL} Ping(v) => (w) {{ w = local.Pong(v) }}
        {LOCAL} Pong(v) => (w) {{ w = local.Ping(v) }}""",
    "exponential": "(float[1] x) => (y) { y = local.F0(x) }"
    + "".join(f"{LOCAL} F{i}(v) => (w) {{ u = local.F{i + 1}(v)  w = local.F{i + 1}(u) }}" for i in range(30)),
}


def storage() -> onnx.ModelProto:
    """Tensors in each of the lists that ONNX has besides raw bytes."""
    lists = {
        "floats": (TensorProto.FLOAT, [1.5, -2]),
        "doubles": (TensorProto.DOUBLE, [0.1, -2]),
        "halves": (TensorProto.FLOAT16, [1, -2]),
        "bytes": (TensorProto.INT8, [-128, 127]),
        "flags": (TensorProto.BOOL, [True, False]),
        "longs": (TensorProto.INT64, [-(2**63), 2**62 + 1]),
        "unsigned": (TensorProto.UINT32, [2**32 - 1, 0]),
        "nibbles": (TensorProto.INT4, [-8, 7, -1]),
    }
    model = parse(21, "() => (y) { y = Identity(sparse) }")
    model.graph.initializer.extend(helper.make_tensor(name, kind, [len(v)], v) for name, (kind, v) in lists.items())
    values = numpy_helper.from_array(np.array([5, 6], np.float32), "sparse")
    places = numpy_helper.from_array(np.array([[0, 1], [1, 0]], np.int64))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [2, 2]))
    return model


def write_external() -> None:
    model = parse(18, "(float[2] x) => (y) { p = Mul(x, w)  y = Add(p, b) }")
    for name, values in {"w": [2, 3], "b": [10, 20]}.items():
        model.graph.initializer.append(numpy_helper.from_array(np.array(values, np.float32), name))
    (FIXTURES / "external.data").unlink(missing_ok=True)
    onnx.save(model, FIXTURES / "external.onnx", save_as_external_data=True, location="external.data", size_threshold=0)


def record_example() -> None:
    """onnxruntime's value for every tensor of examples/inspect-onnx.mjs."""
    model = onnx.load(FIXTURES.parents[2] / "examples" / "models" / "conv-relu-pool.onnx")
    model.graph.output.extend(onnx.ValueInfoProto(name=node.output[0]) for node in model.graph.node[:-1])
    image = (np.arange(3 * 32 * 32) % 17 / 4 - 2).astype(np.float32).reshape(1, 3, 32, 32)
    tensors = zip((info.name for info in model.graph.output), run_unoptimized(model, {"input": image}), strict=True)
    np.savez_compressed(FIXTURES.parent / "examples" / "conv-relu-pool.npz", **dict(tensors))


def main() -> None:
    for name, graph in GRAPHS.items():
        onnx.save(parse(18, graph), FIXTURES / f"{name}.onnx")
    onnx.save(storage(), FIXTURES / "storage.onnx")
    write_external()
    record_example()


if __name__ == "__main__":
    main()
