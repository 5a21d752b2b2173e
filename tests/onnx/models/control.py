"""Branches, loops, sequences and the model's own functions."""

from case import Case

CASES = [
    Case(
        "branches of different ranks",
        16,
        """(bool c, float[2,3] x) => (y, z) {
        outer = Neg(x)
        y, z = If(c) <
            then_branch = a () => (float[] p, float[] q) <float[3] w = {1,2,3}> { p = Mul(outer, w)  q = Identity(x) },
            else_branch = b () => (float[] p, float[] q) <float[1] w = {5}> {
                m = ReduceMax<keepdims=0>(outer)  p = Add(m, w)  q = Abs(x) }> }""",
        [{"c": True}, {"c": False}],
    ),
    Case(
        "squeeze if the extent is 1, as PyTorch writes it",
        13,
        """(float[2,3,L] x, float[3,2] w) => (y)
        <int64[1] axis = {2}, int64[1] one = {1}> {
        shape = Shape(x)  last = Gather(shape, axis)  c = Equal(last, one)
        s = If(c) <then_branch = a () => (float[] p) { p = Squeeze(x, axis) },
                   else_branch = b () => (float[] q) { q = Identity(x) }>
        y = Gemm(s, w) }""",
        [{"L": 1}],
        weights="w",
    ),
    Case(
        "a branch that fits only some shapes",
        13,
        """(float[2,L] x) => (y) <int64[1] axis = {1}, int64[1] one = {1}> {
        shape = Shape(x)  last = Gather(shape, axis)  c = Equal(last, one)
        y = If(c) <then_branch = a () => (float[] p) { p = Squeeze(x, axis) },
                   else_branch = b () => (float[] q) { q = Neg(x) }> }""",
        [{"L": 1}, {"L": 3}],
    ),
    Case(
        "a branch as the only result",
        16,
        """(bool c, float[2] x) => (y) {
        outer = Neg(x)
        y = If(c) <then_branch = a () => (float[2] p) { p = Identity(outer) },
                   else_branch = b () => (float[2] q) { q = Abs(x) }> }""",
        [{"c": True}, {"c": False}],
    ),
    Case(
        "a function mapped over a sequence",
        17,
        """(float[N,2] x, float[2] shift) => (y) {
        rows = SplitToSequence(x)
        moved = SequenceMap(rows, shift, rows) <body = b (float[1,2] r, float[2] s, float[1,2] t) => (float[1,2] m) {
            sum = Add(r, s)  m = Mul(sum, t) }>
        y = ConcatFromSequence<axis=1>(moved) }""",
        [{"N": 3}, {"N": 1}],
    ),
    Case(
        "a counted loop",
        16,
        """(int64 n, float[2] x) => (last, all) {
        step = Abs(x)
        last, all = Loop(n, "", x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w, float[2] row) {
            d = Identity(c)  f = Cast<to=1>(i)  w = Add(v, step)  row = Mul(w, f) }> }""",
        [{"n": 3}, {"n": 0}],
    ),
    Case(
        "a while loop whose state grows",
        16,
        """(float[1] x, int64 limit) => (grown) <bool yes = {1}> {
        grown = Loop("", yes, x) <body = b (int64 i, bool c, float[K] v) => (bool d, float[L] w) {
            total = ReduceSum(v)  w = Concat<axis=0>(v, total)  size = Size(w)  d = Less(size, limit) }> }""",
        [{"limit": 5}, {"limit": 0}],
    ),
    Case(
        "loops and a branch within one another",
        16,
        """(int64 n, float[2] x) => (y, rows) <int64 two = {2}> {
        y, rows = Loop(n, "", x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w, float[2] row) {
            d = Identity(c)  half = Mul(v, x)
            w = Loop(i, "", v) <body = inner (int64 j, bool e, float[2] u) => (bool f, float[2] t) {
                f = Identity(e)  rest = Mod(j, two)  odd = Cast<to=9>(rest)
                t = If(odd) <then_branch = p () => (float[2] r) { r = Add(u, half) },
                             else_branch = q () => (float[2] s) { s = Sub(x, u) }> }>
            row = Neg(w) }> }""",
        [{"n": 4}],
    ),
    Case(
        "scan along axes, both ways",
        16,
        """(float[2] s, float[2,T] x, float[T,2] z) => (last, a, b) {
        last, a, b = Scan(s, x, z) <num_scan_inputs=2, scan_input_axes=[1,0], scan_input_directions=[0,1],
            scan_output_axes=[-1,0], scan_output_directions=[0,1],
            body = g (float[2] v, float[2] p, float[2] q) => (float[2] w, float[2] m, float[2] n) {
                w = Add(v, p)  m = Mul(w, q)  n = Sub(w, q) }> }""",
        [{"T": 3}, {"T": 1}],
    ),
    Case(
        "a sequence filled in a loop",
        16,
        """(float[N,3] x, float[3,2] w) => (y, count) <int64 zero = {0}> {
        rows = SplitToSequence<keepdims=0>(x)
        count = SequenceLength(rows)
        none = SequenceEmpty()
        all = Loop(count, "", none) <body = b (int64 i, bool c, seq(float[]) s) => (bool d, seq(float[]) t) {
            d = Identity(c)  row = SequenceAt(rows, i)  e = Exp(row)  t = SequenceInsert(s, e, zero) }>
        joined = ConcatFromSequence<axis=0, new_axis=1>(all)
        y = Gemm(joined, w) }""",
        [{"N": 3}, {"N": 1}],
        weights="w",
    ),
    Case(
        "a sequence split by size",
        16,
        """(float[2,L] x) => (a, b) <int64 two = {2}, int64 last = {-1}> {
        parts = SplitToSequence<axis=1>(x, two)
        a = SequenceAt(parts, last)
        fewer = SequenceErase(parts)
        b = ConcatFromSequence<axis=1>(fewer) }""",
        [{"L": 5}, {"L": 4}],
    ),
    Case(
        "functions with attributes",
        18,
        """(float[2,3] x) => (a, b) {
            a = local.Twice<slope=0.5>(x)  b = local.Leak(x) }
        <domain: "local", opset_import: ["": 18, "local": 1]>
        Twice<slope>(v) => (w) { u = local.Leak<alpha: float = @slope>(v)  w = local.Leak<alpha: float = @slope>(u) }
        <domain: "local", opset_import: ["": 18]>
        Leak<alpha: float = 0.25>(v) => (w) { w = LeakyRelu<alpha: float = @alpha>(v) }""",
    ),
    Case(
        "nodes out of order", 13, "(float[3] x) => (y, x2) { y = Add(a, b)  b = Exp(a)  a = Neg(x)  x2 = Identity(x) }"
    ),
]
