"""Operators whose form or meaning changed between opsets, and corners where ONNX and Relay differ."""

from math import inf, nan

from case import Case

CASES = [
    Case(
        "softmax flattens before 13",
        11,
        """(float[2,3,4] x) => (a, b, c) {
        a = Softmax(x)  b = LogSoftmax<axis=0>(x)  c = Hardmax<axis=1>(x) }""",
    ),
    Case(
        "softmax takes one axis from 13",
        13,
        """(float[2,3,4] x) => (a, b, c) {
        a = Softmax<axis=1>(x)  b = LogSoftmax<axis=0>(x)  c = Hardmax<axis=1>(x) }""",
    ),
    Case(
        "attributes that became inputs",
        9,
        """(float[2,1,6] x) => (a, b, c, d, e, f, g, h, i, j) {
        a = Clip<min=-0.5>(x)
        b = Slice<starts=[-100,1], ends=[1,-1], axes=[0,2]>(x)
        c = Squeeze<axes=[1]>(x)
        d = Unsqueeze<axes=[4,0]>(x)
        e, f = Split<axis=2, split=[1,5]>(x)
        g = Pad<pads=[0,1,2,1,0,-1], value=7.0>(x)
        h, i = TopK<k=2>(x)
        j = ReduceSum<axes=[0,-1], keepdims=0>(x) }""",
    ),
    Case(
        "upsample 7",
        7,
        """(float[1,1,2,3] x) => (a, b) {
        a = Upsample<scales=[1.0,1.0,2.0,1.5]>(x)  b = Upsample<mode="linear", scales=[1.0,1.0,2.0,3.0]>(x) }""",
    ),
    Case(
        "resize 10",
        10,
        """(float[1,1,5,7] x) => (a, b, c)
        <float[4] down = {1,1,0.6,0.5}, float[4] up = {1,1,1.4,2}> {
        a = Resize(x, down)  b = Resize(x, up)  c = Resize<mode="linear">(x, down) }""",
    ),
    Case(
        "resize 11 with empty inputs",
        11,
        """(float[1,1,3,4] x) => (a, b, c, d, e)
        <float[0] none = {}, int64[4] size = {1,1,6,12}, float[4] twice = {1,1,2,2}> {
        a = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn">(x, none, none, size)
        b = Resize<mode="linear">(x, none, none, size)
        c = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, none, twice)
        d = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(x, none, twice)
        e = Resize<mode="cubic", coordinate_transformation_mode="pytorch_half_pixel">(x, none, twice) }""",
    ),
    Case(
        "aligned corners of a fractional length",
        19,
        """(float[1,1,4,4] x) => (a, b) <float[4] s = {1,1,0.8,0.6}> {
        a = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, "", s)
        b = Resize<mode="cubic", coordinate_transformation_mode="align_corners">(x, "", s) }""",
    ),
    Case(
        "batch norm without spatial",
        7,
        """(float[2,3,2] x, float[3,2] s, float[3,2] b, float[3,2] m, float[3,2] v)
        => (y) { y = BatchNormalization<spatial=0>(x, s, b, m, v) }""",
        positive="v",
    ),
    Case(
        "batch norm in training",
        15,
        """(float[4,3,2] x, float[3] s, float[3] b, float[3] m, float[3] v)
        => (y, m2, v2) { y, m2, v2 = BatchNormalization<training_mode=1>(x, s, b, m, v) }""",
        positive="v",
    ),
    Case(
        "group norm scales groups in 18",
        18,
        """(float[2,6,3] x, float[2] s, float[2] b) => (y) {
        y = GroupNormalization<num_groups=2>(x, s, b) }""",
    ),
    Case(
        "roi align is not shifted in 10",
        10,
        """(float[2,2,6,6] x, float[3,4] r, int64[3] i) => (a, b) {
        a = RoiAlign<output_height=2, output_width=3>(x, r, i)
        b = RoiAlign<output_height=2, output_width=2, mode="max", sampling_ratio=2, spatial_scale=0.5>(x, r, i) }""",
        [{"r": [[0, 0, 5, 5], [-3, 2, 4.5, 9], [2, 2, 2.2, 2.1]], "i": [0, 1, 1]}],
    ),
    Case(
        "max roi pool",
        9,
        """(float[2,2,6,6] x, float[3,5] r) => (y) { y = MaxRoiPool<pooled_shape=[2,3]>(x, r) }""",
        [{"r": [[0, 0, 0, 5, 5], [1, 1.4, 2.6, 3, 9], [1, 8, 8, 9, 9]]}],
    ),
    Case(
        "ties round to even",
        13,
        """(float[6] x) => (a, b) <float s = {1}, int8 z = {1}> {
        a = Round(x)  b = QuantizeLinear(x, s, z) }""",
        [{"x": [0.5, 1.5, 2.5, -0.5, -2.5, 300]}],
    ),
    Case(
        "extremes of infinities and of nothing",
        18,
        """(float[2,2] x, float[0,2] e) => (a, b, c, d, f)
        <int64[1] first = {0}> {
        a = ReduceMax(x, first)  b = ReduceMin(x, first)  c = ArgMax(x)
        d = ReduceMax(e, first)  f = ReduceLogSumExp(e, first) }""",
        [{"x": [[-inf, inf], [-inf, inf]]}],
        by_reference=True,
    ),
    Case(
        "a NaN is true and not zero",
        13,
        "(float[3] x) => (a, b) { a = Cast<to=9>(x)  b = NonZero(x) }",
        [{"x": [0, nan, 2]}],
    ),
    Case(
        "negative indices",
        13,
        """(float[3,4] x, int64[2,2] i) => (a, b, c, d) <float[2] u = {7,8}> {
        a = Gather<axis=-1>(x, i)  b = GatherElements<axis=1>(x, i)  c = GatherND(x, i)  d = ScatterND(x, i, u) }""",
        [{"i": [[-1, 0], [1, -3]]}],
    ),
    Case(
        "backward slices",
        13,
        """(float[5] x) => (a, b)
        <int64[1] last = {-1}, int64[1] before = {-9223372036854775807}, int64[1] axis = {0}, int64[1] two = {-2}> {
        a = Slice(x, last, before, axis, two)  b = Slice(x, before, before, axis, last) }""",
    ),
    Case(
        "ceil mode drops a window in the padding",
        19,
        """(float[1,1,5,4] x) => (a, b, c) {
        a = MaxPool<kernel_shape=[2,2], strides=[2,3], pads=[1,1,1,1], ceil_mode=1>(x)
        b = AveragePool<kernel_shape=[2,2], strides=[2,3], pads=[1,1,1,1], ceil_mode=1, count_include_pad=1>(x)
        c = AveragePool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1], ceil_mode=1, count_include_pad=1>(x) }""",
    ),
    Case(
        "transposed convolutions",
        11,
        """(float[1,4,3,2] x, float[4,1,3,2] w) => (a, b, c, d) {
        a = ConvTranspose<auto_pad="SAME_LOWER", strides=[2,1], group=2>(x, w)
        b = ConvTranspose<auto_pad="SAME_UPPER", strides=[2,3], dilations=[2,1]>(x, w)
        c = ConvTranspose<output_shape=[6,3], strides=[2,2]>(x, w)
        d = ConvTranspose<strides=[2,2], pads=[1,0,0,1], output_padding=[1,1]>(x, w) }""",
        weights="w",
    ),
    Case(
        "even local response window",
        13,
        "(float[4,4,2,2] x) => (y) { y = LRN<size=4, alpha=0.5>(x) }",
        by_reference=True,
    ),
    Case(
        "integer arithmetic",
        14,
        """(int64[4] x, int64[4] y, float[4] p) => (a, b, c, d, e, f) {
        a = Div(x, y)  b = Mod(x, y)  c = Mod<fmod=1>(x, y)  d = Pow(y, p)  e = ReduceMean(x)  f = Clip(x, "", d0)
        d0 = ReduceMax<keepdims=0>(y) }""",
        [{"x": [-7, 7, -7, 9], "y": [2, -2, -2, 4], "p": [2, 3, 2, 0.5]}],
    ),
    Case(
        "float16 sums in float32",
        17,
        """(float16[2,600] x, float16[600] s, float16[600,2] w) => (a, b, c) {
        a = ReduceSum(x)  n = LayerNormalization(x, s)  b = ReduceMax<axes=[1]>(n)  c = MatMul(x, w) }""",
        positive="x",
        tolerance=2e-3,
    ),
    Case(
        "recurrences",
        14,
        """(float[4,3,2] x, float[2,8,2] w, float[2,8,2] r, float[2,16] b, int32[3] n,
        float[2,3,2] h, float[2,3,2] c, float[2,6] p) => (y, yh, yc, z) {
        y, yh, yc = LSTM<hidden_size=2, direction="bidirectional", clip=1.5>(x, w, r, b, n, h, c, p)
        z = LSTM<hidden_size=2, direction="bidirectional", input_forget=1, activation_alpha=[0.3,0.1],
            activation_beta=[0.4], activations=["HardSigmoid","Tanh","Tanh","Sigmoid","LeakyRelu","Softsign"]>(x, w, r)
        }""",
        [{"n": [4, 2, 1]}],
        weights="w r b",
    ),
    Case(
        "gated recurrences",
        7,
        """(float[4,2,3] x, float[1,6,3] w, float[1,6,2] r, float[1,12] b, int32[2] n,
        float[1,2,3] v, float[1,2,2] u) => (y, yh, z, s) {
        y, yh = GRU<hidden_size=2, direction="reverse", linear_before_reset=1>(x, w, r, b, n)
        "", z = GRU<hidden_size=2>(x, w, r, b)
        s = RNN<hidden_size=2, activations=["Relu"]>(x, v, u) }""",
        [{"n": [3, 4]}],
    ),
    Case(
        "the newest operators",
        29,
        """(float[2,4] x, float[3,4,2] w, int64[2,2] g, float[3,2] bias)
        => (a, b, c, d, e, f) {
        a = Expm1(x)  b = Log1p(x)  c = LogCumSumExp<axis=1>(x)  d = GeGLU<approximate="tanh">(x, x)
        e = SwiGLU<alpha=2.0>(x, x)  f = GroupedMatMul(x, w, g, bias) }""",
        [{"g": [[0, 2], [1, 1]]}],
        positive="x",
        by_reference=True,
    ),
    Case(
        "windowed attention",
        25,
        """(float[1,2,4,2] q, float[1,1,4,2] k, float[1,1,2,2] past) => (a, b, pk, pv) {
        a = Attention<left_window_size=1, right_window_size=1>(q, k, k)
        b, pk, pv = Attention<is_causal=1, left_window_size=2>(q, k, k, "", past, past) }""",
        by_reference=True,
    ),
]
