"""Normalisations, pools, sampling, signals and losses, with attributes other than their defaults."""

from case import Case

MODES = [(mode, padding) for mode in ("linear", "nearest", "cubic") for padding in ("zeros", "border", "reflection")]
SAMPLES = "  ".join(
    f'y{i} = GridSample<mode="{mode}", padding_mode="{padding}", align_corners={(i + i // 3 // 2) % 2}>(x, grid)'
    for i, (mode, padding) in enumerate(MODES)
)
BOXES = [[[0, 0, 2, 2], [2, 2.2, 0, 0.2], [5, 5, 6, 6], [0, 1, 2, 3], [5, 5.4, 6, 6.4]]]
SCORES = [[[0.9, 0.8, 0.3, 0.6, 0.7], [0.1, 0.5, 0.95, 0.2, 0.4]]]

CASES = [
    Case(
        "instance normalisation of each rank",
        17,
        """(float[2,2,4] x, float[1,2,2,W] y, float[1,2,2,1,2] z, float[2] s, float[2] t) => (a, b, c) {
        a = InstanceNormalization<epsilon=0.5>(x, s, t)  b = InstanceNormalization(y, s, t)
        c = InstanceNormalization<epsilon=0.01>(z, s, t) }""",
        [{"W": 3}],
        weights="s t",
    ),
    Case(
        "lp normalisation, with a row of zeros",
        17,
        """(float[3,2] x) => (a, b, c) {
        a = LpNormalization(x)  b = LpNormalization<p=1>(x)  c = LpNormalization<axis=0, p=1>(x) }""",
        [{"x": [[3, -4], [0, 0], [-1e-7, 2e-7]]}],
    ),
    Case(
        "root mean square normalisation",
        23,
        """(float[2,3,2] x, float[2] last, float[3,2] both, float[3,1] rows) => (a, b, c) {
        a = RMSNormalization(x, last)  b = RMSNormalization<axis=1, epsilon=0.3>(x, both)
        c = RMSNormalization<axis=-2>(x, rows) }""",
    ),
    Case(
        "simplified layer normalisation in microsoft's domain",
        17,
        """(float[2,3,2] x, float[3,2] s) => (y) {
        y = com.microsoft.SimplifiedLayerNormalization<axis=1, epsilon=0.3>(x, s) }""",
        recorded_without="com.microsoft.",
    ),
    Case(
        "global pools of each rank",
        17,
        """(float[2,2,3] x, float[1,2,2,W] y, float[1,2,2,1,3] z) => (a, b, c, d, e, f) {
        a = GlobalAveragePool(x)  b = GlobalAveragePool(y)  c = GlobalAveragePool(z)
        d = GlobalLpPool<p=1>(x)  e = GlobalLpPool(y)  f = GlobalLpPool<p=3>(z) }""",
        [{"W": 3}],
    ),
    Case(
        "causal convolution with and without a state",
        29,
        """(float[1,2,T] x, float[2,1,3] w, float[2] bias, float[1,2,2] past) => (a, b, c, d, e, f) {
        a, b = CausalConvWithState(x, w)  c, d = CausalConvWithState<activation="silu">(x, w, bias, past)
        e, f = CausalConvWithState<dilation=2>(x, w, bias) }""",
        [{"T": 5}, {"T": 1}],
        weights="w bias",
        by_reference=True,
    ),
    Case(
        "columns to images",
        18,
        """(float[1,8,6] x, float[2,2,3] y) => (a, b)
        <int64[2] image = {4,4}, int64[2] block = {2,2}, int64[1] line = {4}, int64[1] two = {2}> {
        a = Col2Im<strides=[2,1], dilations=[1,2], pads=[1,0,0,1]>(x, image, block)  b = Col2Im(y, line, two) }""",
    ),
    Case(
        "affine grids",
        20,
        """(float[2,2,3] flat, float[1,3,4] solid, int64[4] size) => (a, b, c, d) <int64[5] box = {1,1,2,3,2}> {
        a = AffineGrid(flat, size)  b = AffineGrid<align_corners=1>(flat, size)
        c = AffineGrid(solid, box)  d = AffineGrid<align_corners=1>(solid, box) }""",
        [{"size": [2, 1, 2, 3]}],
    ),
    Case(
        "grid sampling in each mode",
        20,
        f"(float[1,2,3,4] x, float[1,3,3,2] grid) => ({', '.join(f'y{i}' for i in range(len(MODES)))}) {{ {SAMPLES} }}",
    ),
    Case(
        "grid sampling of a volume",
        20,
        """(float[2,1,2,3,2] x, float[2,1,2,2,3] grid) => (a, b) {
        a = GridSample(x, grid)
        b = GridSample<mode="nearest", padding_mode="reflection", align_corners=1>(x, grid) }""",
    ),
    Case(
        "grid sampling with the old names of modes",
        16,
        """(float[1,1,3,4] x, float[1,2,3,2] grid) => (a, b, c) {
        a = GridSample<mode="bicubic">(x, grid)  b = com.microsoft.GridSample(x, grid)
        c = com.microsoft.GridSample<mode="bicubic", padding_mode="border", align_corners=1>(x, grid) }""",
    ),
    Case(
        "suppression of overlapping boxes",
        11,
        """(float[1,5,4] boxes, float[1,2,5] scores, int64[1] most, float[1] overlap, float[1] least) => (a, b, c, d) {
        a = NonMaxSuppression(boxes, scores, most, overlap, least)
        b = NonMaxSuppression<center_point_box=1>(boxes, scores, most, overlap)
        c = NonMaxSuppression(boxes, scores, most)  d = NonMaxSuppression(boxes, scores) }""",
        [
            {"boxes": BOXES, "scores": SCORES, "most": [most], "overlap": [overlap], "least": [0.3]}
            for most, overlap in [(9, 0.5), (2, 0.2)]
        ],
    ),
    Case(
        "windows",
        17,
        """(int32 size) => (a, b, c, d, e, f) {
        a = BlackmanWindow(size)  b = BlackmanWindow<periodic=0>(size)  c = HammingWindow(size)
        d = HammingWindow<periodic=0, output_datatype=11>(size)  e = HannWindow(size)
        f = HannWindow<periodic=0>(size) }""",
        [{"size": 7}, {"size": 4}],
    ),
    Case(
        "fourier transforms with the axis as an attribute",
        17,
        """(float[1,5,2,1] x, float[1,4,3,2] z) => (a, b, c, d, e) <int64 short = {3}, int64 long = {8}> {
        a = DFT(x)  b = DFT<onesided=1>(x)  c = DFT<axis=2, inverse=1>(z)  d = DFT(z, short)
        e = DFT<onesided=1>(x, long) }""",
    ),
    Case(
        "fourier transforms with the axis as an input",
        20,
        """(float[1,4,3,2] z, int64 axis) => (a, b) { a = DFT(z)  b = DFT<inverse=1>(z, "", axis) }""",
        [{"axis": 1}],
    ),
    Case(
        "short-time fourier transforms",
        17,
        """(float[2,11,1] x, float[1,9,2] z, float[4] window) => (a, b, c) <int64 step = {3}, int64 length = {4}> {
        a = STFT(x, step, window, length)  b = STFT<onesided=0>(x, step, "", length)
        c = STFT<onesided=0>(z, step, window) }""",
        by_reference=True,
    ),
    Case(
        "mel filters",
        17,
        """(int64 bins, int64 length, int64 rate, float low, float high) => (a, b) {
        a = MelWeightMatrix(bins, length, rate, low, high)
        b = MelWeightMatrix<output_datatype=11>(bins, length, rate, low, high) }""",
        [{"bins": 3, "length": 32, "rate": 8000, "low": 150, "high": 3600}],
    ),
    Case(
        "losses with weights and an ignored class",
        13,
        """(float[2,4,3] x, int64[2,3] labels, float[4] w) => (a, b, c, d, e, f, g) {
        a = NegativeLogLikelihoodLoss<ignore_index=1>(x, labels, w)
        b = NegativeLogLikelihoodLoss<reduction="none", ignore_index=1>(x, labels)
        c = NegativeLogLikelihoodLoss<reduction="sum">(x, labels, w)
        d, e = SoftmaxCrossEntropyLoss<ignore_index=3>(x, labels)
        f = SoftmaxCrossEntropyLoss<reduction="none">(x, labels, w)  g = SoftmaxCrossEntropyLoss(x, labels, w) }""",
        [{"labels": [[0, 1, 3], [2, 1, 0]]}],
        positive="w",
    ),
    Case(
        "an ignored label that is no class",
        13,
        """(float[3,2] x, int32[3] labels) => (y) { y = SoftmaxCrossEntropyLoss<ignore_index=-100>(x, labels) }""",
        [{"labels": [1, -100, 0]}],
    ),
    Case(
        "rotary embedding",
        23,
        """(float[1,2,3,4] x, float[1,3,12] flat, float[5,2] c, float[5,2] s, float[1,3,2] own, int64[1,3] at)
        => (a, b, d) {
        a = RotaryEmbedding(x, c, s, at)  b = RotaryEmbedding<interleaved=1>(x, own, own)
        d = RotaryEmbedding<num_heads=2, rotary_embedding_dim=4, interleaved=1>(flat, c, s, at) }""",
        [{"at": [[4, 0, 2]]}],
    ),
    Case(
        "flexible attention with shared heads and changed scores",
        26,
        """(float[1,4,2,3] q, float[1,2,3,3] k, float[1,2,3,2] v) => (a, b) {
        a = ai.onnx.preview.FlexAttention(q, k, v)
        b = ai.onnx.preview.FlexAttention<scale=0.9,
            score_mod = f (float[B,H,L,S] s) => (float[B,H,L,S] t) { t = Tanh(s) },
            prob_mod = g (float[B,H,L,S] p) => (float[B,H,L,S] r) { r = Mul(p, p) }>(q, k, v) }""",
        by_reference=True,
    ),
    Case(
        "normalisations of float16 whose squares overflow it",
        23,
        """(float16[1,2,4] x, float16[2] s, float16[4] r) => (a, b) {
        a = InstanceNormalization(x, s, s)  b = RMSNormalization(x, r) }""",
        [{"x": [[[300, 400, 500, 900], [1, 2, 3, 4]]]}],
        tolerance=2e-3,
    ),
    Case(
        "a hamming window with its own coefficients",
        29,
        "(int64 size) => (a, b) { a = HammingWindow<alpha=0.6, beta=0.4>(size)  b = HammingWindow(size) }",
        [{"size": 5}],
        by_reference=True,
    ),
    Case(
        "a real signal from half of its spectrum",
        20,
        """(float[1,3,2] z) => (a, b) <int64 odd = {5}> {
        a = DFT<inverse=1, onesided=1>(z)  b = DFT<inverse=1, onesided=1>(z, odd) }""",
    ),
]
