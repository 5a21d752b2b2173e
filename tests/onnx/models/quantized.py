"""Quantised operators, ONNX's own and those of com.microsoft."""

from case import Case

ROWS = [{"N": 2}, {"N": 3}]
STEPS = "float xs = {0.02}, uint8 xz = {121}, float ys = {0.11}, uint8 yz = {133}"

CASES = [
    Case(
        "quantize and dequantize",
        13,
        """(float[N,3,2] x, int32[3] bias) => (q, y, b)
        <float[3] s = {0.01,0.02,0.5}, int8[3] z = {-3,0,7}> {
        q = QuantizeLinear(x, s, z)  y = DequantizeLinear(q, s, z)  b = DequantizeLinear<axis=0>(bias, s) }""",
        ROWS,
    ),
    Case(
        "four bits",
        21,
        """(float[2,4] x) => (y) <float[2,2] s = {0.1,0.2,0.3,0.1}> {
        q = QuantizeLinear<block_size=2, output_dtype=22>(x, s)  y = DequantizeLinear<block_size=2>(q, s) }""",
    ),
    Case(
        "dynamic quantisation",
        11,
        """(float[N,2,5] x, int8[5,3] w) => (q, s, z, a, b)
        <int8 one = {1}, int8[3] each = {1,-2,0}> {
        q, s, z = DynamicQuantizeLinear(x)  a = MatMulInteger(q, w, z, one)  b = MatMulInteger(q, w, z, each) }""",
        ROWS,
        weights="w",
    ),
    Case(
        "batched integer products",
        10,
        f"""(uint8[N,2,4] x, uint8[N,4,3] w) => (a, b) <{STEPS}> {{
        a = MatMulInteger(x, w, xz, yz)  b = QLinearMatMul(x, xs, xz, w, xs, yz, ys, yz) }}""",
        ROWS,
    ),
    Case(
        "integer convolutions",
        10,
        f"""(uint8[N,2,4,4] x, int8[4,1,2,3] w, int32[4] b, uint8[4,2,2,3] u,
        uint8[N,2,5] line, uint8[1,2,2] v) => (a, c, d)
        <{STEPS}, float[4] ws = {{0.01,0.02,0.005,0.03}}, int8 wz = {{0}}> {{
        a = QLinearConv<group=2, pads=[1,1,0,1]>(x, xs, xz, w, ws, wz, ys, yz, b)
        c = ConvInteger<strides=[2,2], auto_pad="SAME_UPPER">(x, u, xz, yz)
        d = ConvInteger<pads=[1,1]>(line, v, xz) }}""",
        ROWS,
        weights="w b u v",
    ),
    Case(
        "fused integer products",
        13,
        f"""(float[N,5] x, uint8[N,5] q, int8[5,3] w, float[3] b, int32[3] c)
        => (a, d, e, f) <{STEPS}, float[3] ws = {{0.01,0.02,0.03}}, int8[3] wz = {{0,0,0}}> {{
        a = com.microsoft.DynamicQuantizeMatMul(x, w, ws, wz, b)
        d = com.microsoft.MatMulIntegerToFloat(q, w, xs, ws, xz, wz, b)
        e = com.microsoft.QGemm<alpha=0.5>(q, xs, xz, w, ws, wz, c, ys, yz)
        f = com.microsoft.QGemm(q, xs, xz, w, ws, wz) }}""",
        ROWS,
        weights="w b c",
    ),
    Case(
        "quantised layers",
        13,
        f"""(uint8[N,2,2,4] x, uint8[4] y) => (a, b, c, d, e, f, g, h)
        <{STEPS}, float unit = {{0.00390625}}> {{
        a = com.microsoft.QLinearAdd(x, xs, xz, y, ys, yz, ys, xz)
        b = com.microsoft.QLinearMul(x, xs, xz, y, ys, yz, ys, xz)
        c = com.microsoft.QLinearSigmoid(x, xs, xz, unit, "")
        d = com.microsoft.QLinearLeakyRelu<alpha=0.2>(x, xs, xz, xs, yz)
        e = com.microsoft.QLinearGlobalAveragePool<channels_last=1>(x, xs, xz, xs, yz)
        f = com.microsoft.QLinearAveragePool<kernel_shape=[2,3]>(x, xs, xz, xs, yz)
        g = com.microsoft.QLinearConcat<axis=1>(ys, yz, x, xs, xz, a, ys, yz)
        zero = Constant<value=uint8{{0}}>()
        h = com.microsoft.QLinearSoftmax<opset=13>(x, xs, xz, unit, zero) }}""",
        ROWS,
        slack=1,
    ),
    Case(
        "a quantised choice, and a softmax over several axes",
        13,
        f"""(bool[N,1,1] c, uint8[N,2,4] x, uint8[4] y) => (a, b)
        <{STEPS}, float unit = {{0.00390625}}, uint8 zero = {{0}}> {{
        a = com.microsoft.QLinearWhere(c, x, xs, xz, y, ys, yz, ys, xz)
        b = com.microsoft.QLinearSoftmax<opset=11, axis=1>(x, xs, xz, unit, zero) }}""",
        [{"N": 2, "c": [[[True]], [[False]]]}],
        slack=1,
    ),
    Case(
        "packed weights",
        13,
        """(float[N,40] x, uint8[3,3,8] w, float[9] s, uint8[6] z, float[3] b) => (y, y2) {
        y = com.microsoft.MatMulNBits<K=40, N=3, bits=4, block_size=16>(x, w, s, z, "", b)
        y2 = com.microsoft.MatMulNBits<K=40, N=3, bits=4, block_size=16>(x, w, s) }""",
        ROWS,
        weights="w s z b",
    ),
    Case(
        "quantised attention",
        13,
        f"""(uint8[N,3,4] x, int8[4,12] w, float[12] b, int32[N] lengths) => (y)
        <{STEPS}, float ws = {{0.01}}, int8 wz = {{0}}> {{
        y = com.microsoft.QAttention<num_heads=2>(x, w, b, xs, ws, lengths, xz, wz) }}""",
        [{"N": 2, "lengths": [3, 2]}],
        weights="w b",
    ),
]
