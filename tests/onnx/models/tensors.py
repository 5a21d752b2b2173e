"""Reductions, indexing, rearranging and making tensors, with attributes other than their defaults."""

from math import nan

from case import Case

CASES = [
    Case(
        "reductions with axes as attributes",
        13,
        """(float[2,3,4] x) => (a, b, c, d, e, f) {
        a = ReduceProd<axes=[1], keepdims=0>(x)  b = ReduceL1<axes=[0,-1]>(x)  c = ReduceL2<axes=[-1], keepdims=0>(x)
        d = ReduceSumSquare<axes=[2,1], keepdims=0>(x)  e = ReduceLogSum<axes=[0]>(x)  f = ReduceL2<keepdims=0>(x) }""",
    ),
    Case(
        "reductions with axes given in the run",
        18,
        """(float[2,N,3] x, int64[K] axes) => (a, b, c, d, e) {
        a = ReduceProd<keepdims=0>(x, axes)  b = ReduceL1(x, axes)  c = ReduceL2(x, axes)
        d = ReduceSumSquare<keepdims=0>(x, axes)  e = ReduceLogSum(x, axes) }""",
        [{"N": 2, "axes": [-1, 0]}, {"N": 2, "axes": []}, {"N": 0, "axes": [1]}],
        positive="x",
    ),
    Case(
        "without axes a reduction still does its other steps",
        18,
        """(float[4] x) => (a, b, c, d, e) {
        a = ReduceProd<noop_with_empty_axes=1>(x)  b = ReduceL1<noop_with_empty_axes=1>(x)
        c = ReduceL2<noop_with_empty_axes=1>(x)  d = ReduceSumSquare<noop_with_empty_axes=1>(x)
        e = ReduceLogSum<noop_with_empty_axes=1>(x) }""",
    ),
    Case(
        "reductions of integers",
        13,
        """(int32[2,3] x) => (a, b, c, d) {
        a = ReduceProd<axes=[1]>(x)  b = ReduceL1<axes=[1]>(x)  c = ReduceL2<axes=[1]>(x)
        d = ReduceSumSquare<axes=[0]>(x) }""",
        [{"x": [[-3, 4, 7], [20, -1, 5]]}],
    ),
    Case(
        "the first and the last of equal minima",
        13,
        """(float[2,4] x) => (a, b, c) {
        a = ArgMin(x)  b = ArgMin<axis=-1, keepdims=0>(x)  c = ArgMin<axis=1, select_last_index=1>(x) }""",
        [{"x": [[2, -1, 5, -1], [0, 0, 7, 3]]}],
    ),
    Case(
        "running products",
        26,
        """(float[2,4] x, int32 axis) => (a, b, c, d) {
        a = CumProd(x, axis)  b = CumProd<exclusive=1>(x, axis)  c = CumProd<reverse=1>(x, axis)
        d = CumProd<exclusive=1, reverse=1>(x, axis) }""",
        [{"axis": -1}, {"axis": 0}],
    ),
    Case(
        "compress, with fewer conditions than elements",
        11,
        """(float[3,4] x, bool[N] keep) => (a, b, c) {
        a = Compress(x, keep)  b = Compress<axis=0>(x, keep)  c = Compress<axis=-1>(x, keep) }""",
        [{"keep": [1, 0, 1]}, {"keep": [0, 1]}, {"keep": [0]}],
    ),
    Case(
        "reverse sequences along either axis",
        10,
        """(float[3,3,2] x, int64[3] lengths) => (a, b) {
        a = ReverseSequence(x, lengths)  b = ReverseSequence<time_axis=1, batch_axis=0>(x, lengths) }""",
        [{"lengths": [3, 1, 2]}, {"lengths": [0, 2, 3]}],
    ),
    Case(
        "scatter under its old name",
        9,
        """(float[3,4] x, int64[2,2] i, float[2,2] u) => (a, b) {
        a = Scatter(x, i, u)  b = Scatter<axis=1>(x, i, u) }""",
        [{"i": [[2, 0], [-2, -1]]}],
    ),
    Case(
        "writing into a cache",
        24,
        """(float[2,4,3] cache, float[2,2,3] rows, float[2,4,1] column, int64[2] at, int64[2] late) => (a, b, c, d) {
        a = TensorScatter(cache, rows)  b = TensorScatter(cache, rows, at)
        c = TensorScatter<mode="circular">(cache, rows, late)  d = TensorScatter<axis=-1>(cache, column, at) }""",
        [{"at": [2, 1], "late": [3, 5]}],
    ),
    Case(
        "unique values and slices",
        11,
        """(float[3,4] x) => (a, b, c, d, e, f, g, h, i, j, k, l) {
        a, b, c, d = Unique<sorted=0>(x)  e, f, g, h = Unique<axis=-1>(x)
        i, j, k, l = Unique<axis=0, sorted=0>(x) }""",
        [{"x": [[3, 1, 3, 1], [2, 5, 2, 0], [3, 1, 3, 1]]}],
    ),
    Case(
        "blocks between depth and space",
        13,
        """(float[1,8,2,W] x, float[1,2,3,6] y) => (a, b, c) {
        a = DepthToSpace<blocksize=2>(x)  b = DepthToSpace<blocksize=2, mode="CRD">(x)
        c = SpaceToDepth<blocksize=3>(y) }""",
        [{"W": 3}],
    ),
    Case(
        "crop and pad about the centre, by odd amounts",
        18,
        """(float[5,2,4] x, int64[2] size) => (a, b) <int64[3] whole = {2,5,4}> {
        a = CenterCropPad(x, whole)  b = CenterCropPad<axes=[-1,0]>(x, size) }""",
        [{"size": [1, 8]}, {"size": [7, 4]}],
    ),
    Case(
        "diagonals",
        9,
        """(float[3,N] x) => (a, b, c) {
        a = EyeLike(x)  b = EyeLike<k=1, dtype=7>(x)  c = EyeLike<k=-2, dtype=11>(x) }""",
        [{"N": 4}, {"N": 1}],
    ),
    Case(
        "one hot with negative indices and ones out of range",
        11,
        """(int64[2,3] i, int64[2] f, int64 depth) => (a, b, c) <float[2] values = {-1, 5}, int64[1] three = {3}> {
        a = OneHot(i, depth, values)  b = OneHot<axis=1>(i, three, values)  c = OneHot<axis=0>(f, depth, values) }""",
        [{"i": [[0, -1, 3], [-4, 7, -5]], "f": [1, 2], "depth": 4}],
    ),
    Case(
        "determinants",
        11,
        "(float[2,3,3] x, float[N,N] m) => (a, b) { a = Det(x)  b = Det(m) }",
        [{"m": [[0, 2], [3, 1]]}, {"m": [[1, 2], [2, 4]]}, {"m": [[nan]]}],
    ),
    Case(
        "random operators where only one result is possible",
        21,
        """(double[2,3] x, float[2,3] logits) => (a, b, c, d, e) {
        a = RandomUniform<shape=[2,1], low=3.0, high=3.0, dtype=11, seed=1.0>()
        b = RandomUniformLike<low=-2.0, high=-2.0>(x)
        c = RandomNormal<shape=[3], mean=4.0, scale=1e-9, seed=2.0>()
        d = RandomNormalLike<mean=-1.0, scale=1e-9, dtype=1>(x)
        e = Multinomial<sample_size=4, dtype=7>(logits) }""",
        [{"logits": [[-900, 0, -900], [-900, -900, 5]]}],
    ),
    # onnxruntime gives 1 with the probability 1 - p.
    Case(
        "certain coins",
        22,
        "(float[4] p) => (y) { y = Bernoulli<dtype=6>(p) }",
        [{"p": [0, 1, 1, 0]}],
        by_reference=True,
    ),
    Case(
        "dropout outside training, or with nothing to drop",
        13,
        """(float[2,3] x, float ratio, bool training) => (a, b, c, d) {
        a, b = Dropout(x, ratio)  c, d = Dropout<seed=3>(x, ratio, training) }""",
        [{"ratio": 0.75, "training": False}, {"ratio": 0, "training": True}],
    ),
    Case("dropout with its ratio as an attribute", 10, "(float[3] x) => (y) { y = Dropout<ratio=0.9>(x) }"),
    Case(
        "a sequence of unequal tensors, and optional values",
        18,
        """(float[2,1] x, float[2,3] y, int64 i) => (a, b, c, d, e, f) {
        s = SequenceConstruct(x, y, x)  a = ConcatFromSequence<axis=1>(s)  b = SequenceAt(s, i)
        o = Optional(y)  c = OptionalHasElement(o)  d = OptionalGetElement(o)  e = OptionalHasElement()
        t = Optional(s)  u = OptionalGetElement(t)  f = SequenceLength(u) }""",
        [{"i": 1}, {"i": -1}],
    ),
    Case(
        "a map of scores is a tensor with a column for each label",
        18,
        "(float[2,3] x) => (y) { y = ai.onnx.ml.ZipMap<classlabels_int64s=[4,7,9]>(x) }",
    ),
]
