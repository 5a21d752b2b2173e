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
        "a loop of no rounds",
        17,
        """(int64 n, bool go, float[2,3] x, int32[K] k) => (y, z, declared, deduced, open, outer) {
        y, z, declared, deduced, open, outer = Loop(n, go, x, k) <body = b (int64 i, bool c, float[2,3] v, int32[K] m)
            => (bool d, float[] w, int32[] o, float[2,3] p, bool[] q, int32[K] r, float[] s) {
            d = Identity(c)  w = Neg(v)  o = Neg(m)  p = Abs(w)  t = Transpose(v)  q = IsNaN(t)  r = Abs(m)
            s = If(c) <then_branch = f () => (float[] g) { g = Abs(w) }, else_branch = h () => (float[] j) {
                j = Abs(x) }> }> }""",
        [{"n": 0, "go": True, "K": 2}, {"n": 2, "go": False, "K": 2}, {"n": -1, "go": True, "K": 2}],
    ),
    Case(
        "subgraphs of IR version 3, which list their initializers",
        9,
        """(bool c, int64 n, float[2,3] x) => (y, z, rows) {
        y = If(c) <then_branch = a (float k) => (float[] p) <float k = {5}> { p = Add(x, k) },
                   else_branch = b (float k) => (float[] q) <float k = {7}> { q = Mul(x, k) }>
        z = Loop(n, "", x) <body = l (int64 i, bool e, float[2,3] v, float k) => (bool d, float[2,3] w)
            <float k = {2}> { d = Identity(e)  w = Mul(v, k) }>
        rows = Scan(x) <num_scan_inputs=1, body = s (float[3] u, float k) => (float[3] r) <float k = {3}> {
            r = Sub(u, k) }> }""",
        [{"c": True, "n": 2}, {"c": False, "n": 1}],
        ir_version=3,
    ),
    Case(
        "initializers that are given other values and shapes",
        17,
        """(float[2,3] x, int64[R] order, int64[2] shape, float[N] b, bool c, float top) => (y, z, w)
        <int64[1] order = {0}, int64[2] shape = {3,2}, float[1] b = {1}, bool c = {1}, float top = {0}> {
        sum = Add(x, b)  y = Reshape(sum, shape)  picked = Gather(x, order)  z = Clip(picked, "", top)
        w = If(c) <then_branch = p () => (float[] r) { r = Neg(x) }, else_branch = q () => (float[] s) { s = Abs(x) }>
        }""",
        [
            {"order": [1, 0], "shape": [6, 1], "N": 3, "c": False, "top": 0.5},
            {"order": [1], "shape": [1, -1], "N": 1, "c": True, "top": -0.5},
        ],
    ),
    Case(
        "a growing tensor that two joins extend, and a state that outlives its scatter",
        18,
        """(int64 n, int32[600] x) => (tail, sums, kept) <int64[1] first = {0}, int64[2] both = {0,1},
            int64[1] end = {-9}, int64[1] far = {9999}, int64[1] few = {40}> {
        grown, last, old, sums = Loop(n, "", x, x, x) <body = b (int64 i, bool c, int32[] g, int32[] s, int32[] o)
            => (bool d, int32[] h, int32[] t, int32[] p, int32[] sum) {
            d = Identity(c)  f = Cast<to=6>(i)  e = Unsqueeze(f, first)  m = Neg(e)
            h = Concat<axis=0>(g, e)  other = Concat<axis=0>(g, m)
            at = Unsqueeze(i, both)  t = ScatterND(s, at, m)  p = Identity(s)
            all = Concat<axis=0>(h, other, s, t, o)  sum = ReduceSum(all) }>
        tail = Slice(grown, end, far)  kept = Slice(old, first, few) }""",
        [{"n": 30}],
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
