"""The corners of the recurrent operators."""

from case import Case

CASES = [
    Case(
        "activations in any case",
        14,
        """(float[T,2,3] x, float[1,8,3] w, float[1,8,2] r, float[1,6,3] gw, float[1,6,2] gr) => (a, b) {
        a = LSTM<hidden_size=2, activations=["hardsigmoid","TANH","leakyrelu"], activation_alpha=[0.3,0.1],
            activation_beta=[0.4]>(x, w, r)
        b = GRU<hidden_size=2, activations=["sigmoid","softsign"]>(x, gw, gr) }""",
        [{"T": 3}],
        weights="w r gw gr",
    ),
    Case(
        "a dynamically quantised LSTM",
        14,
        """(float[T,B,3] x, int8[2,3,8] w, int8[2,2,8] r, float[2,16] b, int32[B] lengths, float[2,B,2] h)
        => (y, last, cell) <float[2] ws = {0.01,0.02}, int8[2] z = {0,0},
        float[2,8] rs = {0.01,0.02,0.03,0.04,0.01,0.02,0.03,0.04,0.04,0.03,0.02,0.01,0.04,0.03,0.02,0.01},
        int8[2,8] rz = {0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}> {
        y, last, cell = com.microsoft.DynamicQuantizeLSTM<hidden_size=2, direction="bidirectional">(
            x, w, r, b, lengths, h, "", "", ws, z, rs, rz) }""",
        [{"T": 4, "B": 1, "lengths": [4]}, {"T": 5, "B": 3, "lengths": [4, 1, 3]}],
        weights="w r b",
    ),
    Case(
        "a dynamically quantised LSTM whose pairs of products exceed 16 bits",
        14,
        """(float[3,1,2] x) => (y)
        <int8[1,2,8] w = {127,-128,127,-128,120,-99,127,90,127,-128,100,-110,127,-128,80,127},
        int8[1,2,8] r = {127,-128,127,-128,120,-99,127,90,127,-128,100,-110,127,-128,80,127},
        float[1] scale = {0.002}, int8[1] z = {0}, int8[1] zr = {0}> {
        y = com.microsoft.DynamicQuantizeLSTM<hidden_size=2>(x, w, r, "", "", "", "", "", scale, z, scale, zr) }""",
        [{"x": [[[1, 0.9]], [[0.95, 1]], [[0.7, 0.99]]]}],
    ),
]
