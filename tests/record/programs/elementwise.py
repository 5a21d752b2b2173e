"""Functions of one or two elements, activations, casts and identities."""

import numpy as np
import tvm
from cases import Array, Build, bools, case, floats, given, ints, rejected
from tvm import relay
from tvm.relay.op import _make, annotation

NAN, INF = float("nan"), float("inf")
SPECIAL = given([NAN, -INF, INF, -1.5, 0, 2], "float32")
INT32_MIN, INT64_MIN, INT64_MAX = -(2**31), -(2**63), 2**63 - 1

ANYWHERE = "abs asinh atan ceil cos cosh erf exp floor negative round sigmoid sign sin sinh tan tanh trunc"
ARITHMETIC = "add subtract multiply maximum minimum"
DIVISIONS = "divide floor_divide trunc_divide mod floor_mod trunc_mod"
COMPARISONS = "equal not_equal less less_equal greater greater_equal"
BITS = "bitwise_and bitwise_or bitwise_xor"
DTYPES = ["bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64", "float32", "float64"]


def each(names: str) -> Build:
    return lambda *operands: [relay.Call(relay.op.get(name), operands) for name in names.split()]


def with_attributes(name: str, key: str, *operands: relay.Expr, **attributes: object) -> relay.Expr:
    return relay.Call(relay.op.get(name), operands, tvm.ir.make_node(key, **attributes))


def identities(x: relay.Expr) -> list[relay.Expr]:
    return [
        *each("annotation.bitpack_start annotation.bitpack_end annotation.checkpoint annotation.stop_fusion copy")(x),
        with_attributes("annotation.cast_hint", "relay.attrs.CastHintAttrs", x, dtype="int8"),
        annotation.compiler_end(annotation.compiler_begin(x, "other"), "other"),
        _make.debug(x, ""),
    ]


def simulated_quantize(*operands: relay.Expr) -> list[relay.Expr]:
    return [relay.quantize._quantize.simulated_quantize(*operands, kind, True, "round") for kind in (0, 1)]


def leak(x: Array) -> Array:
    return np.where(x > 0, x, x * np.float32(0.25))


CASES = [
    *(case(f"unary-{dtype}", each(ANYWHERE), floats(2, 3, dtype=dtype)) for dtype in ("float32", "float64")),
    case("unary-float16", each("abs exp sigmoid sqrt tanh round"), floats(5, low=0, dtype="float16"), tolerance=2e-3),
    case("unary-scalar", each("exp abs sign"), floats()),
    case("unary-empty", each("exp abs"), floats(0, 3)),
    case("unary-positive", each("log log2 log10 sqrt rsqrt acosh"), floats(6, low=1.1, high=9)),
    case("unary-within-one", each("acos asin atanh"), floats(6, low=-0.9, high=0.9), tolerance=1e-4),
    case("unary-fast", each("fast_exp fast_erf fast_tanh"), floats(12, low=-5, high=5)),
    case("round-ties", each("round"), given([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 0.49999997], "float32")),
    case("unary-integers", each("abs negative sign ceil round bitwise_not"), given([-128, -3, 0, 127], "int8")),
    case("unary-int64", each("abs negative sign floor bitwise_not"), given([-INT64_MAX, 2**53 + 1], "int64")),
    case("unary-unsigned", each("abs bitwise_not"), given([0, 2**63 + 1], "uint64")),
    case("unary-booleans", each("logical_not bitwise_not"), given([0, 1], "bool")),
    case("tests", each("isnan isinf isfinite"), SPECIAL),
    rejected("bitwise-not-of-floats", relay.bitwise_not, floats(2), mentions=["bitwise_not", "float32"]),
    case("binary-floats", each(f"{ARITHMETIC} {DIVISIONS} {COMPARISONS}"), floats(2, 1, 3), floats(2, 1)),
    case("binary-float16", each(ARITHMETIC), floats(4, dtype="float16"), floats(dtype="float16"), tolerance=0),
    case("binary-integers", each(f"{ARITHMETIC} {DIVISIONS} {COMPARISONS} {BITS}"), ints(5, 1), given([-4, -1, 3])),
    case(
        "binary-int8-wraps",
        each(f"{ARITHMETIC} {DIVISIONS}"),
        given([[-128], [127], [100]], "int8"),
        given([127, -3], "int8"),
    ),
    case(
        "binary-uint64",
        each(f"{ARITHMETIC} {DIVISIONS} less"),
        given([[2**64 - 1], [5]], "uint64"),
        given([2**63 + 1, 3], "uint64"),
    ),
    case("compare-int64", each(COMPARISONS), given([2**53, 2**53 + 1], "int64"), given(2**53 + 1, "int64")),
    case(
        "binary-booleans",
        each(f"logical_and logical_or logical_xor {BITS} add multiply equal"),
        given([[0], [1]], "bool"),
        given([0, 1], "bool"),
    ),
    case("binary-scalars", each("add less"), floats(), floats()),
    case("binary-empty", each("add divide"), ints(0, 1), ints(3, low=1)),
    case("binary-longer-than-a-chunk", relay.subtract, ints(7, 1, 13, dtype="int8"), ints(5, 1, dtype="int8")),
    case("binary-unsized", relay.add, floats(1, 3).unsized(0), floats(2, 1).unsized(0, 1)),
    case("quotient-rounds-first", each(DIVISIONS), given([1, -1, 6], "float32"), given([0.1, 0.1, 3], "float32")),
    case("power", relay.power, floats(2, 3, low=0.1), floats(3)),
    case("shifts", each("left_shift right_shift"), given([[-77], [1], [2**30 + 5]]), given([0, 3, 31])),
    case("shifts-unsigned", each("left_shift right_shift"), given([200], "uint8"), given([1, 7], "uint8")),
    case(
        "shifts-beyond-the-width",
        each("left_shift right_shift"),
        given([[-77], [77]], "int64"),
        given([64, 1000, -1], "int64"),
        reference=lambda x, count: [x << count, x >> count],
    ),
    case(
        "lowest-by-minus-one",
        each("divide floor_divide mod floor_mod"),
        given([INT64_MIN], "int64"),
        given([-1], "int64"),
        reference=lambda x, y: [x // y, x // y, x % y, x % y],
    ),
    rejected("no-broadcast", relay.add, floats(2, 3), floats(4), mentions=["add", "(2, 3)", "(4)"]),
    rejected(
        "no-broadcast-unsized", relay.add, floats(3).unsized(0), floats(4), mentions=["(3)", "(4)"], tvm_refuses=False
    ),
    rejected("mixed-dtypes", relay.less, floats(2), ints(2), mentions=["less", "float32", "int32"]),
    *(
        rejected(
            f"{name}-by-zero",
            each(name),
            ints(2),
            given([[1, 2], [0, 3]]),
            mentions=[name, "zero", "[1, 0]"],
            tvm_refuses=False,
        )
        for name in DIVISIONS.split()
    ),
    case("where", relay.where, bools(2, 1, 3), floats(2, 1), floats(3)),
    case("where-by-numbers", relay.where, given([0, 2, -1]), ints(dtype="int64"), ints(3, dtype="int64")),
    case("where-empty", relay.where, bools(0), floats(), floats()),
    rejected("where-no-broadcast", relay.where, bools(2), floats(3), floats(3), mentions=["where", "(2)", "(3)"]),
    case(
        "activations",
        lambda x, b: [
            relay.nn.relu(x),
            relay.nn.leaky_relu(x, 0.1),
            relay.nn.prelu(x, b),
            relay.nn.bias_add(x, b),
            relay.nn.bias_add(x, b, axis=-3),
            relay.clip(x, -0.5, 1),
            relay.clip(x, 1, -1),
        ],
        floats(3, 3, 2),
        floats(3),
    ),
    case(
        "activations-integers",
        lambda x, b: [relay.nn.relu(x), relay.nn.bias_add(x, b), relay.clip(x, -3, 127)],
        ints(2, 3, low=-128, high=127, dtype="int8"),
        ints(3, low=-128, high=127, dtype="int8"),
    ),
    case("clip-to-the-limits", lambda x: relay.clip(x, INT32_MIN, 2**31 - 1), given([INT32_MIN, 7, 2**31 - 1])),
    case(
        "nan-spreads",
        lambda x, y: [
            relay.nn.relu(x),
            relay.clip(x, -1, 1),
            relay.nn.leaky_relu(x, 0.25),
            relay.nn.prelu(x, y, axis=0),
            *each("maximum minimum not_equal")(x, y),
            *each("maximum minimum")(y, x),
            relay.sign(x),
        ],
        SPECIAL,
        given([0.25] * 6, "float32"),
        reference=lambda x, y: [
            np.maximum(x, 0),
            np.clip(x, -1, 1),
            leak(x),
            leak(x),
            *(function(x, y) for function in (np.maximum, np.minimum, np.not_equal, np.maximum, np.minimum)),
            np.sign(x),
        ],
    ),
    rejected("bias-length", relay.nn.bias_add, floats(2, 3), floats(2), mentions=["nn.bias_add", "(2, 3)", "(2)"]),
    rejected("bias-axis", lambda x, b: relay.nn.bias_add(x, b, 2), floats(2, 3), floats(3), mentions=["axis 2"]),
    case("simulated-quantize", simulated_quantize, floats(8), *(given(x, "float32") for x in (0.3, -4, 3))),
    case(
        "cast-floats",
        lambda x: [relay.cast(x, dtype) for dtype in DTYPES],
        given([0, 0.6, 2.5, 100.9], "float64"),
    ),
    case("cast-wraps", lambda x: [relay.cast(x, dtype) for dtype in DTYPES], given([-1, 256, -(2**40) - 129], "int64")),
    case("cast-booleans", lambda x, y: [relay.cast_like(x, y), relay.cast(x, "int8")], given([0, 1], "bool"), floats()),
    case("cast-to-float16", lambda x: relay.cast(x, "float16"), given([0.1, 2049, 1e-7, 1e5], "float32"), tolerance=0),
    case(
        "cast-to-bfloat16",
        lambda x: relay.cast(relay.cast(x, "bfloat16"), "float32"),
        given([257, 259, 1.0039], "float32"),
        reference=lambda _: [np.float32([256, 260, 1])],  # Eight bits, with ties to even.
    ),
    case(
        "one-bias-for-all",
        lambda x, b: [relay.nn.bias_add(x, b), relay.nn.prelu(x, b)],
        floats(2, 3).unsized(1),
        floats(1).unsized(0),
    ),
    case("reinterpret", lambda x: [relay.reinterpret(x, dtype) for dtype in ("int32", "uint32")], floats(2, 2)),
    rejected("reinterpret-width", lambda x: relay.reinterpret(x, "int8"), floats(2), mentions=["float32", "int8"]),
    case("identities", identities, floats(3), reference=lambda x: [x] * 8),
    case(
        "devices",
        lambda x, y: [relay.device_copy(x, "cpu", "cpu"), annotation.on_device(relay.Tuple([x, y]), "cpu")],
        floats(3),
        ints(),
        reference=lambda x, y: [x, x, y],
    ),
    case("dropout", relay.nn.dropout, floats(2, 3)),
    case("dropout-mask", relay.nn.dropout_raw, floats(2, 3), reference=lambda x: [x, np.ones_like(x)]),
]
