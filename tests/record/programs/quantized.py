"""The qnn operators, and the fixed-point arithmetic to which they are lowered."""

import numpy as np
from cases import Build, Input, case, floats, given, ints, rejected
from tvm import relay
from tvm.relay import qnn
from tvm.relay.op import _make

EXTREMES = given([-(2**31), -6, -5, -3, -2, -1, 0, 1, 2, 3, 5, 6, 2**31 - 1])
EVERY_FOURTH = given(np.arange(-128, 128, 4), "int8")
FUNCTIONS = "abs erf exp hardswish log rsqrt sigmoid sqrt tanh"
LAYER = {"kernel_size": (2, 2), "out_dtype": "int32"}


def signed(*shape: int) -> Input:
    return ints(*shape, low=-128, high=127, dtype="int8")


def unsigned(*shape: int) -> Input:
    return ints(*shape, low=0, high=255, dtype="uint8")


def pair(scale: object, zero_point: object) -> tuple[relay.Expr, relay.Expr]:
    return relay.const(scale, "float32"), relay.const(zero_point, "int32")


def layer(function: Build, data_zero: object, weight_zero: object, **attributes: object) -> Build:
    (scale, data), (_, weights) = pair(0.5, data_zero), pair(0.5, weight_zero)
    return lambda x, w: function(x, w, data, weights, scale, scale, **attributes)


def requantize(*scales: object, to: str, zero_point: object = 1, **attributes: object) -> Build:
    return lambda x: [
        qnn.requantize(x, *pair(scale, zero_point), *pair(2, -3), rounding=rounding, out_dtype=to, **attributes)
        for scale in scales
        for rounding in ("UPWARD", "TONEAREST")
    ]


def arithmetic(left: tuple[object, object], right: tuple[object, object], *axes: int) -> Build:
    return lambda *x: [
        f(*x, *pair(*left), *pair(*right), *pair(0.6, 99), *axes) for f in (qnn.add, qnn.subtract, qnn.mul)
    ]


def concatenate(x: relay.Expr, y: relay.Expr) -> relay.Expr:
    scales, zero_points = zip(pair(0.5, 3), pair(0.7, -20), strict=True)
    return qnn.concatenate([x, y], scales, zero_points, *pair(0.5, 3), -1)


def dense_pack(*operands: relay.Expr) -> relay.Expr:
    return qnn.op._make.contrib_dense_pack(*operands, "NC2n3c", None, "int32")


def per_axis(*operands: relay.Expr) -> list[relay.Expr]:
    return [_make.fixed_point_multiply_per_axis(*operands, left, True, [0]) for left in (False, True)]


def average_pool(x: relay.Expr) -> relay.Expr:
    return qnn.avg_pool2d(x, *pair(0.5, 3), *pair(0.3, -9), (2, 2), (1, 2), (1, 0, 0, 1), (1, 1), layout="NHWC")


def simulate(function: Build) -> Build:
    return lambda x, *rest: [function(x, *rest, 0, dtype) for dtype in ("disable", "int8", "uint8", "int32")]


CASES = [
    case(
        "quantize",
        lambda x: [
            qnn.quantize(x, *pair(0.5, 3), out_dtype=to) for to in ("int8", "uint8", "int16", "uint16", "int32")
        ],
        given([-1e5, -64.75, -1.25, -0.25, 0, 0.25, 0.7, 62.25, 1e5], "float32"),
    ),
    case("quantize-near-ties", lambda x: qnn.quantize(x, *pair(0.02, 0)), given(np.arange(1, 80, 2) * 0.03, "float32")),
    case("quantize-channels", lambda x: qnn.quantize(x, *pair([0.01, 0.3], [1, -7]), 0), floats(2, 3)),
    rejected(
        "quantize-channel-count",
        lambda x: qnn.quantize(x, *pair([0.1, 0.3], 0)),
        floats(2, 3),
        mentions=["(2, 3)", "(2)"],
    ),
    case(
        "dequantize",
        lambda x: [qnn.dequantize(x, *pair([0.01, 900], [1, 7]), 0, to) for to in ("float32", "float16")],
        unsigned(2, 4),
        tolerance=0,
    ),
    case("requantize-ties", requantize(1, 0.5, 2, 8, 1.5, to="int32", zero_point=0), EXTREMES),
    case("requantize-clamps", requantize(0.37, 1e-7, to="int8"), ints(9, low=-999, high=999)),
    case(
        "requantize-channels",
        requantize([1, 0.013, 5], to="uint8", zero_point=[1, 2, 3], axis=0),
        ints(3, 8, low=-20, high=99),
    ),
    *(
        case(
            f"requantize-in-{dtype}",
            requantize(1, [0.37, 0.5], to="int16", compute_dtype=dtype),
            ints(9, 2, low=-99, high=99),
        )
        for dtype in ("float32", "float64")
    ),
    rejected(
        "requantize-to-nothing",
        lambda x: qnn.requantize(x, *pair(1, 0), *pair(0, 0)),
        ints(2),
        mentions=["scales", "inf"],
    ),
    rejected(
        "requantize-rounding",
        lambda x: qnn.requantize(x, *pair(1, 0), *pair(2, 0), rounding="EVEN"),
        ints(2),
        mentions=["EVEN", "UPWARD"],
    ),
    case(
        "fixed-point",
        lambda x: [
            relay.fixed_point_multiply(x, *by) for by in ((2**30, -1), (2**30, 3), (1395864320, 1), (1717986918, -2))
        ],
        EXTREMES,
    ),
    case(
        "fixed-point-per-axis",
        per_axis,
        ints(2, 4, low=-999, high=999),
        given([2**30, 1395864320]),
        given([0, 2]),
        given([1, 0]),
    ),
    case(
        "conv2d",
        layer(qnn.conv2d, 131, 7, channels=3, padding=(1, 0), dilation=(1, 2), **LAYER),
        unsigned(1, 2, 3, 4),
        unsigned(3, 2, 2, 2),
    ),
    case(
        "conv2d-channel-zeros",
        layer(qnn.conv2d, -5, [1, -2, 3], channels=3, data_layout="NHWC", kernel_layout="HWIO", **LAYER),
        signed(1, 3, 3, 2),
        signed(2, 2, 2, 3),
    ),
    case(
        "conv2d-depth-multiplier",
        layer(qnn.conv2d, 9, [4, -6], channels=4, groups=2, data_layout="NHWC", kernel_layout="HWOI", **LAYER),
        unsigned(1, 3, 3, 2),
        signed(2, 2, 2, 2),
    ),
    case(
        "conv2d-transpose",
        layer(qnn.conv2d_transpose, 5, [1, 2, 3], channels=3, strides=(2, 1), **LAYER),
        unsigned(1, 2, 2, 2),
        unsigned(2, 3, 2, 2),
    ),
    rejected(
        "conv2d-of-floats",
        layer(qnn.conv2d, 0, 0, channels=1, **LAYER),
        floats(1, 1, 2, 2),
        signed(1, 1, 2, 2),
        mentions=["integer", "float32"],
    ),
    case("dense", layer(qnn.dense, 128, [1, -2, 3], units=3), unsigned(2, 5), signed(3, 5)),
    case(
        "dense-pack",
        layer(dense_pack, 128, 2),
        unsigned(2, 3),
        signed(2, 1, 2, 3),
        reference=lambda x, w: [
            np.einsum("ik,jmlk->ijl", x.astype("int32") - 128, w.astype("int32") - 2).reshape(2, 4)
        ],
    ),
    case("batch-matmul", layer(qnn.batch_matmul, -3, 5), signed(2, 2, 3), signed(2, 4, 3)),
    case("average-pool", average_pool, signed(1, 3, 3, 2)),
    case("arithmetic", arithmetic((0.05, 120), (0.11, 131)), unsigned(3, 6), unsigned(6)),
    case(
        "arithmetic-channels",
        arithmetic(([0.05, 0.02], [1, 2]), ([0.11, 0.3], [3, 4]), 0, 0),
        signed(2, 6),
        signed(2, 6),
    ),
    rejected("arithmetic-shapes", arithmetic((1, 0), (1, 0)), signed(2), signed(3), mentions=["(2)", "(3)"]),
    case("concatenate", concatenate, signed(2, 2), signed(2, 3)),
    case(
        "functions",
        lambda x: [getattr(qnn, name)(x, *pair(0.03, -9), *pair(0.02, 5)) for name in FUNCTIONS.split()],
        EVERY_FOURTH,
    ),
    case(
        "leaky-relu",
        lambda x: [qnn.leaky_relu(x, alpha, *pair(0.03, -9), *pair(0.02, 35)) for alpha in (0.1, 0.5)],
        EVERY_FOURTH,
    ),
    case(
        "softmax",
        lambda x: [qnn.softmax(x, *pair(scale, 3), *pair(1 / 256, -128), 0) for scale in (0.01, 0.08, 0.9)],
        signed(5, 4),
    ),
    case(
        "simulated-quantize", simulate(qnn.simulated_quantize), floats(2, 4), given([0.01, 0.3], "float32"), given([3])
    ),
    case(
        "simulated-dequantize",
        simulate(qnn.simulated_dequantize),
        floats(2, 4),
        given([0.3], "float32"),
        given([3, -1]),
    ),
]
