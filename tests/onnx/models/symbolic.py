"""Models with symbolic dimensions, each run at several shapes."""

from case import Case

IMAGES = [{"N": 1, "H": 5, "W": 6}, {"N": 2, "H": 4, "W": 7}]
SEQUENCES = [{"B": 1, "S": 3}, {"B": 2, "S": 2}]

CASES = [
    Case(
        "heads split by shape arithmetic",
        13,
        """(float[B,S,6] x, float[6,6] w) => (float[B,S,6] y, shape)
        <int64 zero = {0}, int64 one = {1}, int64[1] axis = {0}, int64[2] heads = {2,3}> {
        p = MatMul(x, w)
        shape = Shape(p)
        b = Gather(shape, zero)  s = Gather(shape, one)  b1 = Unsqueeze(b, axis)  s1 = Unsqueeze(s, axis)
        split = Concat<axis=0>(b1, s1, heads)
        h = Reshape(p, split)
        q = Transpose<perm=[0,2,1,3]>(h)  k = Transpose<perm=[0,2,3,1]>(h)
        scores = MatMul(q, k)  weights = Softmax(scores)  mixed = MatMul(weights, q)
        back = Transpose<perm=[0,2,1,3]>(mixed)
        y = Reshape(back, shape) }""",
        SEQUENCES,
        weights="w",
    ),
    Case(
        "products broadcast",
        13,
        """(float[B,1,S,2] x, float[S,2,3] y, float[2] v) => (a, b, c, d) {
        a = MatMul(x, y)  b = MatMul(x, v)  c = MatMul(v, y)  d = MatMul(v, v) }""",
        SEQUENCES,
    ),
    Case(
        "same padding",
        19,
        """(float[N,1,H,W] x, float[2,1,3,2] w) => (a, b, c, d, e) {
        a = Conv<auto_pad="SAME_UPPER", strides=[2,3]>(x, w)
        b = Conv<auto_pad="SAME_LOWER", strides=[2,1]>(x, w)
        c = MaxPool<auto_pad="SAME_LOWER", kernel_shape=[3,2], strides=[2,2]>(x)
        d = AveragePool<auto_pad="SAME_UPPER", kernel_shape=[3,3], strides=[2,2]>(x)
        e = Conv<auto_pad="SAME_LOWER">(x, w) }""",
        IMAGES,
        weights="w",
    ),
    Case(
        "a transposed convolution to a stated shape",
        19,
        """(float[N,1,H,W] x, float[1,2,3,3] w, float[2] bias) => (a, b) {
        a = ConvTranspose<strides=[2,2], output_shape=[8,8]>(x, w, bias)
        b = ConvTranspose<strides=[2,2], output_shape=[10,8], auto_pad="SAME_UPPER">(x, w, bias) }""",
        [{"N": 1, "H": 4, "W": 4}, {"N": 2, "H": 4, "W": 4}],
    ),
    Case(
        "a kernel of symbolic size",
        19,
        """(float[N,1,8,8] x, float[1,1,H,W] w) => (a, b) {
        a = Conv<pads=[1,0,0,2]>(x, w)  b = ConvTranspose<strides=[1,2]>(a, w) }""",
        IMAGES,
    ),
    Case(
        "rearranging",
        18,
        """(float[N,2,H,W] x) => (a, b, c, d, e, f, g)
        <int64[1] from = {1}, int64[1] to = {-1}, int64[1] axis = {3}, int64[4] times = {1,1,1,2},
         float[4] scales = {1,1,0.7,1.5}> {
        a = Flatten<axis=3>(x)
        b, c = Split<axis=3, num_outputs=2>(x)
        d = Slice(x, from, to, axis)
        e = Resize<mode="linear">(x, "", scales)
        row = ReduceMean(x, axis)
        f = Tile(row, times)
        g = GlobalMaxPool(x) }""",
        IMAGES,
    ),
    Case(
        "masks from ranges",
        14,
        """(float[B,S] x) => (a, b, c) <int64 zero = {0}, int64 one = {1}> {
        shape = Shape(x)  s = Gather(shape, one)
        places = Range(zero, s, one)
        a = Expand(places, shape)
        ones = ConstantOfShape<value=float[1]{1}>(shape)
        b = Trilu<upper=0>(ones)
        c = CumSum(x, one) }""",
        SEQUENCES,
    ),
    Case(
        "an empty batch",
        14,
        """(float[N,4] x, float[4,2] w, float[N,1,2,2] image) => (a, b, c)
        <int64[3] shape = {-1,2,2}> {
        a = Gemm(x, w)  b = Reshape(x, shape)  c = Flatten(image) }""",
        [{"N": 0}, {"N": 1}],
        weights="w",
    ),
    Case(
        "shapes that depend on values",
        13,
        """(float[N] x) => (a, b, c) <float zero = {0}, int64[1] axis = {0}> {
        positive = Greater(x, zero)
        places = NonZero(positive)
        list = Squeeze(places, axis)
        a = Gather(x, list)
        count = Shape(a)
        b, c = TopK(x, count) }""",
        [{"x": [1, -2, 3, 0.5]}, {"x": [-1, -2]}],
    ),
    Case(
        "a squeeze of open rank",
        13,
        """(float[N,1,W] x, float[3,2] w) => (a, b) {
        s = Squeeze(x)  a = Relu(s)  b = Gemm(s, w) }""",
        [{"N": 2, "W": 3}],
        weights="w",
    ),
    Case(
        "an input without a shape",
        13,
        """(float[] x, float[2,2] w) => (y) {
        e = Elu(x)  p = MatMul(e, w)  y = Softmax(p) }""",
        [{"x": [[1, -2]]}, {"x": [[[1, 2]], [[-3, 4]]]}],
        weights="w",
    ),
    Case(
        "recurrence",
        14,
        """(float[B,S,2] x, float[1,8,2] w, float[1,8,2] r) => (y, h) {
        t = Transpose<perm=[1,0,2]>(x)  y, h = LSTM<hidden_size=2>(t, w, r) }""",
        SEQUENCES,
        weights="w r",
    ),
    Case(
        "attention",
        23,
        """(float[B,S,8] q, float[B,S,4] k, bool[S,S] mask) => (y) {
        y = Attention<q_num_heads=4, kv_num_heads=2, is_causal=1>(q, k, k, mask) }""",
        SEQUENCES,
        by_reference=True,
    ),
    Case(
        "deformable convolution",
        19,
        """(float[N,4,H,W] x, float[2,2,1,2] w, float[N,8,H,W] o, float[2] b,
        float[N,4,H,W] m) => (y) {
        y = DeformConv<group=2, offset_group=2, pads=[0,1,0,1], dilations=[1,2]>(x, w, o, b, m) }""",
        [{"N": 2, "H": 2, "W": 3}],
        weights="w b",
    ),
    Case(
        "contractions",
        12,
        """(float[B,S,2,3] x, float[S,4,3] y, float[3,2] z) => (a, b, c, d, e) {
        a = Einsum<equation="bhwc,hkc->bhwk">(x, y)
        b = Einsum<equation="bshd, bthd -> tbhs">(x, x)
        c = Einsum<equation="bshd,dh->sb">(x, z)
        d = Einsum<equation="dh,dh->">(z, z)
        e = Einsum<equation="...hd,dk">(x, z) }""",
        SEQUENCES,
    ),
    Case(
        "bounds that are themselves a strided slice",
        13,
        """(float[4,4] x, int64[4] bounds) => (y)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] end = {4}> {
        starts = Slice(bounds, zero, end, zero, two)  ends = Slice(bounds, one, end, zero, two)
        y = Slice(x, starts, ends) }""",
        [{"bounds": [0, 3, 1, 2]}, {"bounds": [2, 4, 0, 3]}],
    ),
]
