"""The fused operators of com.microsoft."""

from case import Case

SEQUENCES = [{"B": 2, "S": 3}, {"B": 1, "S": 2}]
GEMM_ACTIVATIONS = "Celu Elu HardSigmoid ParametricSoftplus ScaledTanh Selu Softplus Softsign ThresholdedRelu"


def attention(name: str, inputs: str, call: str, values: dict[str, object], outputs: str = "y") -> Case:
    graph = f"""(float[B,S,4] x, float[4,12] w, float[12] b {inputs}) => ({outputs}) {{
        {outputs} = com.microsoft.Attention<num_heads=2{call} }}"""
    return Case(name, 17, graph, [{"B": 2, "S": 3, **values}], weights="w b")


def fused_gemm(activation: str) -> Case:
    graph = f"""(float[2,3] x, float[3,4] w) => (y) {{ y = com.microsoft.FusedGemm<activation="{activation}",
        activation_alpha=0.7, activation_beta=0.3, activation_gamma=2.0>(x, w) }}"""
    return Case(f"a product with {activation}", 17, graph)


CASES = [
    Case(
        "gelus",
        17,
        """(float[B,S,4] x, float[4] bias) => (a, b, c, d, e) {
        a = com.microsoft.Gelu(x)  b = com.microsoft.FastGelu(x)  c = com.microsoft.FastGelu(x, bias)
        d = com.microsoft.BiasGelu(x, bias)  e = com.microsoft.QuickGelu<alpha=1.5>(x) }""",
        SEQUENCES,
        weights="bias",
    ),
    Case(
        "layer norms",
        17,
        """(float[B,S,4] x, float[B,S,4] skip, float[4] g, float[4] b, float[4] bias)
        => (a, sum, c, d, e, sum2) {
        a, "", "", sum = com.microsoft.SkipLayerNormalization<epsilon=0.01>(x, skip, g, b, bias)
        c = com.microsoft.SkipLayerNormalization(x, skip, g)
        d = SimplifiedLayerNormalization<epsilon=0.1>(x, g)
        e, "", "", sum2 = com.microsoft.SkipSimplifiedLayerNormalization<epsilon=0.01>(x, skip, g, bias) }""",
        SEQUENCES,
        weights="g b bias",
    ),
    Case(
        "embeddings",
        17,
        """(int32[B,S] ids, int32[B,S] kinds, float[4,4] words, float[5,4] places,
        float[4,4] segments, float[4] g, float[4] b, int32[B,S] mask) => (y, lengths, sum, z, zeros) {
        y, lengths, sum = com.microsoft.EmbedLayerNormalization(ids, kinds, words, places, segments, g, b, mask)
        z, zeros = com.microsoft.EmbedLayerNormalization(ids, "", words, places, "", g, b, "", kinds) }""",
        [{"B": 2, "S": 3, "mask": [[1, 1, 0], [1, 0, 0]]}],
        weights="words places segments g b",
    ),
    Case(
        "fused products",
        17,
        """(float[2,3,4] x, float[2,3,4] y, float[3,2,4] z, float[2,3] m, float[1,1,3,3] image,
        float[2,1,2,2] w) => (a, b, c, d, e) {
        a = com.microsoft.FusedMatMul<transB=1, alpha=0.5>(x, y)
        b = com.microsoft.FusedMatMul<transA=1>(x, y)
        c = com.microsoft.FusedMatMul<transBatchA=1, transA=1>(z, y)
        d = com.microsoft.FusedGemm<transB=1, activation="LeakyRelu", activation_alpha=0.3>(m, m)
        e = com.microsoft.FusedConv<activation="Clip", activation_params=[0.0,0.5]>(image, w) }""",
    ),
    attention("attention", "", ">(x, w, b)", {}),
    attention("attention with lengths", ", int32[B] m", ">(x, w, b, m)", {"m": [3, 1]}),
    attention("attention with ends and starts", ", int32[4] m", ", scale=0.3>(x, w, b, m)", {"m": [3, 2, 1, 0]}),
    attention(
        "attention with a mask and a bias",
        ", int32[B,S] m, float[1,2,S,S] more",
        ', mask_filter_value=-3.0>(x, w, b, m, "", more)',
        {"m": [[1, 1, 0], [0, 1, 1]]},
    ),
    attention(
        "attention with a mask for each query", ", int32[B,S,S] m", ", qkv_hidden_sizes=[2,2,8]>(x, w, b, m)", {}
    ),
    attention(
        "causal attention with a cache",
        ", float[2,B,2,2,2] past",
        ', unidirectional=1>(x, w, b, "", past)',
        {},
        "y, present",
    ),
    Case(
        "multi-head attention",
        17,
        """(float[B,S,4] q, float[B,2,4] k, float[B,2,6] v, float[14] b, int32[B,2] m,
        float[B,2,S,2] more, float[B,2,3,2] heads) => (a, c, d) {
        a = com.microsoft.MultiHeadAttention<num_heads=2>(q, k, v, b, m, more)
        c = com.microsoft.MultiHeadAttention<num_heads=2>(q, heads, heads)
        d = com.microsoft.MultiHeadAttention<num_heads=2, unidirectional=1>(q, q, q) }""",
        [{"B": 2, "S": 3, "m": [[1, 0], [1, 1]]}],
        weights="b",
    ),
    Case(
        "multi-head attention with a cache",
        17,
        """(float[B,S,4] q, float[B,2,2,2] pk, float[B,2,2,2] pv)
        => (y, k, v) {
        y, k, v = com.microsoft.MultiHeadAttention<num_heads=2, unidirectional=1>(q, q, q, "", "", "", pk, pv) }""",
        [{"B": 2, "S": 1}, {"B": 1, "S": 3}],
    ),
    Case(
        "rotary embeddings",
        17,
        """(float[B,S,8] x, float[B,2,S,4] h, int64[B,S] p, int64[1] first, float[8,2] cos,
        float[8,2] sin, float[8,1] narrow) => (a, b, c) {
        a = com.microsoft.RotaryEmbedding(x, p, cos, sin)
        b = com.microsoft.RotaryEmbedding<interleaved=1>(h, first, cos, sin)
        c = com.microsoft.RotaryEmbedding<num_heads=2, rotary_embedding_dim=2>(x, p, narrow, narrow) }""",
        SEQUENCES,
        weights="cos sin narrow",
    ),
    Case(
        "a partial rotation with a table for the whole head",
        17,
        """(float[B,S,16] x, int64[B,S] p, float[6,4] cos, float[6,4] sin) => (y) {
        y = com.microsoft.RotaryEmbedding<num_heads=2, rotary_embedding_dim=4>(x, p, cos, sin) }""",
        SEQUENCES,
        weights="cos sin",
    ),
    Case(
        "masks that are lists",
        17,
        """(float[B,3,4] q, int32[M] m) => (y) {
        y = com.microsoft.MultiHeadAttention<num_heads=2>(q, q, q, "", m) }""",
        [{"B": 2, "m": [1, 3, 0, 3, 6, 0, 3, 6]}, {"B": 1, "m": [2, 0, 3, 0, 3]}, {"B": 2, "m": [2, 1]}],
    ),
    Case(
        "causal attention with more keys than queries",
        17,
        """(float[1,S,4] q, float[1,L,4] k) => (y) {
        y = com.microsoft.MultiHeadAttention<num_heads=2, unidirectional=1>(q, k, k) }""",
        [{"S": 2, "L": 4}, {"S": 2, "L": 2}],
    ),
    *(fused_gemm(activation) for activation in GEMM_ACTIVATIONS.split()),
    Case(
        "a convolution with HardSwish",
        17,
        """(float[1,1,3,3] x, float[2,1,2,2] w) => (y) { y = com.microsoft.FusedConv<activation="HardSwish">(x, w) }""",
    ),
    Case(
        "grouped queries",
        17,
        """(float[1,S,32] q, float[1,S,16] k, float[1,S,16] v, float[1,1,P,16] pk,
        float[1,1,P,16] pv, int32[1] last, int32 total, float[6,8] cos, float[6,8] sin) => (y, k2, v2, z, k3, v3) {
        y, k2, v2 = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1, do_rotary=1>(
            q, k, v, pk, pv, last, total, cos, sin)
        all = Concat<axis=2>(q, k, v)
        z, k3, v3 = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1, local_window_size=2, softcap=1.0>(
            all, "", "", pk, pv, last, total) }""",
        [{"S": 3, "P": 0, "last": [2], "total": 3}, {"S": 1, "P": 3, "last": [3], "total": 4}],
        weights="cos sin",
    ),
]
