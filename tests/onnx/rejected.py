"""Writes tests/fixtures/onnx/rejected.json: nodes that must give an error and no number, with what it must say.

python tests/onnx/rejected.py
"""

import base64
import json

import onnx
from case import Case, Run
from record import FIXTURES, Record, encode


def rejected(message: str, inputs: str, call: str, run: Run | None = None, opset: int = 24) -> Record:
    case = Case(message, opset, f"({inputs}) => (y) {{ y = {call} }}")
    model = case.model()
    domain = model.graph.node[0].domain
    if all(entry.domain != domain for entry in model.opset_import):
        model.opset_import.append(onnx.helper.make_opsetid(domain, 1))
    return {
        "name": f"{model.graph.node[0].op_type}: {message}",
        "message": message,
        "model": base64.b64encode(model.SerializeToString()).decode(),
        "inputs": {info.name: encode(case.draw(info, run or {})) for info in model.graph.input},
    }


def grouped(message: str, last: int, attributes: str = "", inputs: str = "", more: str = "") -> Record:
    return rejected(
        message,
        f"float[1,2,48] x, float[1,1,1,16] past, int32[1] last, int32 total {inputs}",
        f"""com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1 {attributes}>(
            x, "", "", past, past, last, total {more})""",
        {"last": [last], "total": 3},
    )


PORTABLE = "graph_optimization_level at ORT_ENABLE_EXTENDED"
IMAGE = "float[1,1,1,1] x"
ANGLES = "float[1,1,2,4] x, int64[1,2] places, float[3,W] table"
ROTATION = "com.microsoft.RotaryEmbedding<num_heads=1, rotary_embedding_dim=4>(x, places, table, table)"
PACKED = "float[1,16] x, uint8[1,1,8] w, float[1] s"
MATRIX = "com.microsoft.MatMulNBits<K=16, N=1, block_size=16"

CASES = [
    rejected(PORTABLE, IMAGE, "com.microsoft.nchwc.ReorderInput(x)"),
    rejected(PORTABLE, IMAGE, "com.ms.internal.nhwc.Conv(x, x)"),
    rejected(PORTABLE, IMAGE, "com.microsoft.NhwcMaxPool<kernel_shape=[1,1]>(x)"),
    rejected(PORTABLE, PACKED, f"{MATRIX}, weight_prepacked=1>(x, w, s)"),
    rejected("index -1", f"{PACKED}, int32[16] g", f'{MATRIX}>(x, w, s, "", g)', {"g": [-1] * 16}),
    grouped("seqlens_k is 3 for sequence 0, but the cache has 3 positions", 3),
    grouped("too few for its new tokens", 0),
    grouped("sliding_window_cache", 2, ", sliding_window_cache=1, local_window_size=1"),
    grouped('k_quant_type is "PER_TENSOR"', 2, ', k_quant_type="PER_TENSOR"'),
    grouped('"norm" as input 15', 2, "", ", float[16] norm", ', ""' * 7 + ", norm, norm"),
    grouped("must be total_sequence_length", 2, "", ", float[1,1,2,2] bias", ', "", "", "", bias'),
    rejected(
        "b, 2b or 3b + 2 entries",
        "float[1,2,4] x, int32[M] mask",
        'com.microsoft.MultiHeadAttention<num_heads=1>(x, x, x, "", mask)',
        {"M": 3},
    ),
    rejected("index -1", ANGLES, ROTATION, {"W": 2, "places": [[0, -1]]}),
    rejected("one column for each", ANGLES, ROTATION, {"W": 1, "places": [[0, 1]]}),
    rejected("longer than the keys", "float[1,1,2,4] x, float[2,3] mask", "Attention(x, x, x, mask)"),
    rejected("3 query heads do not divide", "float[1,3,1,4] q, float[1,2,1,4] k", "Attention(q, k, k)"),
    rejected("does not broadcast", "float[1,2] a, float[2,2] b", "Gemm(a, b, b)"),
    rejected("must be matrices", "float[1,1,2] a, float[2,2] b", "Gemm(a, b)"),
    rejected("for blocks must have the shape", "int8[1,4] x, float[1,3] s", "DequantizeLinear<block_size=2>(x, s)"),
    rejected("but the zero point is uint8", "float[2] x, float s, uint8 z", "QuantizeLinear<output_dtype=3>(x, s, z)"),
    rejected("recurrent weights must have the shape", "float[1,1,1] x", "RNN<hidden_size=2>(x, x, x)"),
    rejected("needs 1 activation", "float[1,1,1] x", 'RNN<activations=["Relu","Relu","Relu"]>(x, x, x)'),
    rejected('activation "Gelu"', "float[1,1,1] x", 'RNN<activations=["Gelu"]>(x, x, x)'),
    rejected("for this kernel_shape", "float[1,1,4,4] x", "MaxPool<kernel_shape=[2]>(x)"),
    rejected("contradict its auto_pad", IMAGE, 'Conv<auto_pad="VALID", pads=[1,1,1,1]>(x, x)'),
    rejected("the indices must have the shape", "float[1,1,2] x, int64[1,1,1] i", "MaxUnpool<kernel_shape=[2]>(x, i)"),
    rejected("cannot both be given", "float[1] x, int64[1] size", 'Resize(x, "", x, size)'),
    rejected("the labels must have the shape", "float[2,3] x, int64[1] labels", "SoftmaxCrossEntropyLoss(x, labels)"),
    rejected("each of the 2 groups", "float[1,4,2] x, float[3] s", "GroupNormalization<num_groups=2>(x, s, s)", {}, 18),
    rejected("fmod is 2", IMAGE, "Mod<fmod=2>(x, x)"),
    rejected("is_test is 0", IMAGE, "Dropout<is_test=0>(x)", opset=6),
    rejected("for this bias", "float[1,3,1,1] x", "ImageScaler<bias=[1.0]>(x)", opset=8),
    rejected("the size of a part cannot be -1", IMAGE, "Crop<border=[0,0,0,0], scale=[2,1]>(x)", opset=8),
]

if __name__ == "__main__":
    (FIXTURES / "rejected.json").write_text(json.dumps(CASES, separators=(",", ":")) + "\n")
