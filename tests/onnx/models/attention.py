"""ONNX's own attention operators and Gemm, where its operator tests do not reach."""

from case import Case

CASES = [
    Case(
        "values of another dtype than the keys",
        23,
        """(float16[1,2,2,4] q, float16[1,1,3,4] k, float[1,1,3,2] v) => (y, keys, values) {
        y, keys, values = Attention(q, k, v) }""",
        tolerance=3e-3,
        by_reference=True,
    ),
    Case(
        "linear attention with value heads and a float32 state",
        29,
        """(float16[1,T,4] q, float16[1,T,4] k, float16[1,T,8] v, float[1,4,2,2] past, float16[1,T,4] rate)
        => (y, state) {
        y, state = LinearAttention<q_num_heads=2, kv_num_heads=2, v_num_heads=4, update_rule="delta">(
            q, k, v, past, "", rate) }""",
        [{"T": 3}],
        tolerance=1e-3,
        by_reference=True,
    ),
    Case(
        "Gemm of any rank",
        29,
        """(float[N,3,3] x, float[3] row, float[3,2] w, float[2] c) => (a, b, d) {
        a = Gemm(x, w, c)  b = Gemm<transA=1, alpha=0.5, beta=2.0>(x, w, c)  d = Gemm<transA=1>(row, w, c) }""",
        [{"N": 2}],
        weights="w c",
        by_reference=True,
    ),
]
