"""Arithmetic, logic, casts and activations, with attributes other than their defaults."""

from math import inf, nan

from case import Case

ANY = {"x": [-30, -2.5, -1, -0.3, -0.0, 1e-5, 0.5, 1, 1.5, 30]}
SPECIAL = {"x": [nan, inf, -inf, 0, -1, 2]}
UNARY = """(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u) {
    a = Acos(x)  b = Acosh(x)  c = Asin(x)  d = Asinh(x)  e = Atan(x)  f = Atanh(x)  g = Ceil(x)  h = Cos(x)
    i = Cosh(x)  j = Erf(x)  k = Floor(x)  l = Log(x)  m = Reciprocal(x)  n = Sigmoid(x)  o = Sign(x)  p = Sin(x)
    q = Sinh(x)  r = Softplus(x)  s = Sqrt(x)  t = Tan(x)  u = Tanh(x) }"""
ACTIVATIONS = """(a, b, c, d, e, f, g, h, i) {
    a = Gelu(x)  b = Gelu<approximate="tanh">(x)  c = HardSigmoid<alpha=0.3, beta=0.6>(x)  d = HardSwish(x)
    e = Mish(x)  f = Selu<alpha=2.0, gamma=0.7>(x)  g = Shrink<lambd=1.0, bias=0.25>(x)  h = Softsign(x)
    i = ThresholdedRelu<alpha=0.5>(x) }"""

CASES = [
    Case("functions of one value, inside and outside their domains", 22, f"(float[N] x) => {UNARY}", [ANY, SPECIAL]),
    Case("functions of one float16", 22, f"(float16[10] x) => {UNARY}", [ANY], tolerance=2e-3),
    Case("activations", 22, f"(float[10] x) => {ACTIVATIONS}", [ANY]),
    Case("activations of float16", 22, f"(float16[10] x) => {ACTIVATIONS}", [ANY], tolerance=2e-3),
    Case(
        "activations with their defaults",
        22,
        """(float[10] x) => (a, b, c, d, e) {
        a = Celu(x)  b = HardSigmoid(x)  c = Selu(x)  d = Shrink(x)  e = ThresholdedRelu(x) }""",
        [ANY],
    ),
    Case(
        "celu and swish",
        24,
        "(float[10] x) => (a, b, c) { a = Celu<alpha=2.5>(x)  b = Swish(x)  c = Swish<alpha=0.4>(x) }",
        [ANY],
    ),
    Case(
        "celu with a negative alpha",
        22,
        "(float[6] x) => (y) { y = Celu<alpha=-2.0>(x) }",
    ),
    Case(
        "sign and shrink of integers",
        22,
        "(int32[6] x) => (a, b) { a = Sign(x)  b = Shrink<lambd=1.5, bias=1.5>(x) }",
        [{"x": [-7, -2, -1, 0, 2, 9]}],
    ),
    Case(
        "prelu broadcasts its slope from the last axis",
        16,
        """(float[2,3,3] x, float[3,1] channel, float[3] last, float one, float[2,1,3] mixed, float[2,3] rows)
        => (a, b, c, d, e) {
        a = PRelu(x, channel)  b = PRelu(x, last)  c = PRelu(x, one)  d = PRelu(x, mixed)  e = PRelu(rows, last) }""",
        weights="channel last",
    ),
    Case(
        "logic and comparisons broadcast",
        16,
        """(bool[2,1] p, bool[2] q, float[4,1] x, float[3] y) => (a, b, c, d, e, f) {
        a = And(p, q)  b = Or(p, q)  c = Xor(p, q)  d = Not(p)  e = GreaterOrEqual(x, y)  f = LessOrEqual(x, y) }""",
        [{"p": [[0], [1]], "q": [0, 1], "x": [[1], [2], [nan], [-inf]], "y": [1, 1.5, -inf]}],
    ),
    Case(
        "bits of signed and unsigned integers",
        18,
        """(int8[2,3] x, int8[3] y, uint8[4] u, uint8[4] n, uint64[2] w, uint64[1] m) => (a, b, c, d, e, f, g, h) {
        a = BitwiseAnd(x, y)  b = BitwiseOr(x, y)  c = BitwiseXor(x, y)  d = BitwiseNot(x)  e = BitwiseNot(u)
        f = BitShift<direction="LEFT">(u, n)  g = BitShift<direction="RIGHT">(u, n)
        h = BitShift<direction="RIGHT">(w, m) }""",
        [{"u": [255, 129, 6, 200], "n": [1, 7, 0, 3], "w": [2**64 - 1, 2**40], "m": [33]}],
    ),
    Case(
        "a shift by the whole width or more",
        28,
        """(uint8[3] u, uint8[3] n, int32[5] s, int32[5] m) => (a, b, c, d) {
        a = BitShift<direction="LEFT">(u, n)  b = BitShift<direction="RIGHT">(u, n)
        c = BitShift<direction="LEFT">(s, m)  d = BitShift<direction="RIGHT">(s, m) }""",
        [{"u": [255, 255, 255], "n": [8, 9, 33], "s": [-8, -8, 8, 8, -8], "m": [1, 32, 40, -1, -1]}],
        by_reference=True,
    ),
    Case(
        "any number of operands",
        13,
        """(float[2,1] x, float[3] y, float z, int64[3] i, int64[1] j) => (a, b, c, d, e, f, g, h) {
        a = Max(x, y, z)  b = Min(x, y, z)  c = Sum(x, y, z)  d = Mean(x, y, z)  e = Mean(y)  f = Sum(y)
        g = Max(i, j)  h = Min(i, j) }""",
        [{"i": [-(2**62), 3, 2**62 + 1], "j": [2**62]}, {"y": [nan, inf, -inf]}],
    ),
    Case(
        "each sign of infinity",
        20,
        """(float[6] x) => (a, b, c, d) {
        a = IsInf(x)  b = IsInf<detect_negative=0>(x)  c = IsInf<detect_positive=0>(x)
        d = IsInf<detect_positive=0, detect_negative=0>(x) }""",
        [SPECIAL],
    ),
    Case(
        "where broadcasts all three, and a vector of conditions lies along the last axis",
        16,
        """(bool[3] p, float[3,3] x, float[3,3] y, float[2,1,1] z, int64[3] i, int64 j) => (a, b, c) {
        a = Where(p, x, y)  b = Where(p, z, y)  c = Where(p, i, j) }""",
        [{"p": [1, 0, 0]}],
    ),
    Case(
        "cast like another tensor",
        19,
        """(float[5] x, int32[1] i, bool[2] p, float16 h) => (a, b, c, d) {
        a = CastLike(x, i)  b = CastLike(x, p)  c = CastLike(x, h)  d = CastLike(p, x) }""",
        [{"x": [-1.7, -0.0, 0.4, 2.5, 70000], "p": [1, 0]}],
        tolerance=0,
    ),
    Case(
        "bits read as another type",
        26,
        """(float[3] x, int8[3] i, bool[2] p, float16[2] h) => (a, b, c, d, e) {
        a = BitCast<to=6>(x)  b = BitCast<to=2>(i)  c = BitCast<to=3>(p)  d = BitCast<to=5>(h)
        e = BitCast<to=1>(a) }""",
        [{"i": [-128, -1, 5], "p": [1, 0]}],
        tolerance=0,
        by_reference=True,
    ),
    Case(
        "microsoft's quantisation, whole and along an axis",
        18,
        """(float[2,3] x) => (a, b, c, d)
        <float s = {0.02}, uint8 z = {100}, float[2] scales = {0.01, 0.1}, int8[2] zeros = {-3, 20}> {
        a = com.microsoft.QuantizeLinear(x, s, z)  b = com.microsoft.DequantizeLinear(a, s, z)
        c = com.microsoft.QuantizeLinear<axis=0>(x, scales, zeros)
        d = com.microsoft.DequantizeLinear<axis=0>(c, scales, zeros) }""",
    ),
]
