"""The operators of com.microsoft whose weights are quantised in blocks."""

from case import Case

ROWS = [{"N": 1}, {"N": 3}]


def nibbles(count: int, least: int) -> str:
    """4-bit numbers from `least` on, two to an int32, as ONNX's text has them."""
    values = [(least + 7 * i) % 16 for i in range(count + 1)]
    return ",".join(str(values[i] + 16 * values[i + 1]) for i in range(0, count, 2))


CASES = [
    Case(
        "weights that name their blocks",
        13,
        """(float[N,24] x, uint8[3,2,8] w, float[3,2] s, float[3,2] z, int32[24] groups) => (a, b) {
        a = com.microsoft.MatMulNBits<K=24, N=3, block_size=16>(x, w, s, "", groups)
        b = com.microsoft.MatMulNBits<K=24, N=3, block_size=16>(x, w, s, z, groups) }""",
        [{"N": 2, "groups": [1, 0, 0] * 8}],
        weights="w s z",
    ),
    Case(
        "weights of 2 and 8 bits",
        13,
        """(float[N,20] x, uint8[3,2,4] two, uint8[3,2,16] eight, float[3,2] s, uint8[3,2] z) => (a, b) {
        a = com.microsoft.MatMulNBits<K=20, N=3, bits=2, block_size=16>(x, two, s)
        b = com.microsoft.MatMulNBits<K=20, N=3, bits=8, block_size=16, weight_prepacked=0>(x, eight, s, z) }""",
        ROWS,
        weights="two eight s z",
    ),
    Case(
        "bitsandbytes",
        13,
        """(float[N,21] x, uint8[53] w, float[7] s) => (fp4, nf4) {
        fp4 = com.microsoft.MatMulBnb4<K=21, N=5, block_size=16, quant_type=0>(x, w, s)
        nf4 = com.microsoft.MatMulBnb4<K=21, N=5, block_size=16, quant_type=1>(x, w, s) }""",
        ROWS,
        weights="w s",
    ),
    Case(
        "embeddings in bytes",
        21,
        """(int64[1,N] ids, uint8[4,20] w, float[4,3] s, uint8[4,2] z, float16[4,2] half, float[4,5] five)
        => (a, b, c, d) {
        a = com.microsoft.GatherBlockQuantized<block_size=16>(w, ids, s)
        b = com.microsoft.GatherBlockQuantized<block_size=16>(w, ids, s, z)
        c = com.microsoft.GatherBlockQuantized<block_size=16, bits=8>(w, ids, half, z)
        d = com.microsoft.GatherBlockQuantized<block_size=16, bits=2>(w, ids, five) }""",
        [{"N": 3, "ids": [[3, -4, 4]]}],
        weights="w s z half five",
    ),
    Case(
        "embeddings in 4-bit integers",
        21,
        f"""(int32[N] ids, float[2,2] s) => (a, b, c)
        <int4[2,18] signed = {{{nibbles(36, 1)}}}, int4[2,2] z = {{{nibbles(4, 5)}}},
        uint4[18,2] unsigned = {{{nibbles(36, 2)}}}> {{
        a = com.microsoft.GatherBlockQuantized<block_size=16>(signed, ids, s, z)
        b = com.microsoft.GatherBlockQuantized<block_size=16, quantize_axis=0>(unsigned, ids, s)
        c = com.microsoft.GatherBlockQuantized<block_size=16, quantize_axis=0, gather_axis=1>(unsigned, ids, s) }}""",
        [{"N": 3, "ids": [1, -1, 17]}],
        weights="s",
    ),
]
