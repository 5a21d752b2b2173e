"""Reductions, scans, sorting and searching."""

import numpy as np
import tvm
from cases import Array, Build, bools, case, floats, given, ints, rejected
from tvm import relay

NAN, INF = float("nan"), float("inf")
WITH_NANS = given([[1, NAN, 3, NAN], [-INF, 2, INF, 0]], "float32")
ALL = "sum prod mean max min argmax argmin"


def each(names: str, **attributes: object) -> Build:
    return lambda x: [getattr(relay, name)(x, **attributes) for name in names.split()]


def wide_positions(x: relay.Expr) -> relay.Expr:
    wide = relay.broadcast_to(x, [tvm.tir.IntImm("int64", extent) for extent in (2, 3)])
    return relay.argmax(wide, 1) + relay.const(1, "int64")


def unique_by_numpy(x: Array, ordered: bool) -> list[Array]:
    """With the results padded to the input's length."""
    values, firsts, inverse, counts = np.unique(x, return_index=True, return_inverse=True, return_counts=True)
    order = np.arange(len(values)) if ordered else np.argsort(firsts)
    padding = (0, len(x) - len(values))
    numbers = [
        np.pad(firsts[order], padding, constant_values=len(x)),
        np.argsort(order)[inverse],
        [len(values)],
        np.pad(counts[order], padding),
    ]
    return [np.pad(values[order], padding), *(np.array(part, "int32") for part in numbers)]


def unique(x: relay.Expr) -> list[relay.TupleWrapper]:
    return [relay.unique(x, True, return_counts=True), relay.unique(x, False, return_counts=False)]


def unique_reference(x: Array) -> list[Array]:
    return unique_by_numpy(x, True) + unique_by_numpy(x, False)[:4]


CASES = [
    case("everything", each(ALL), floats(2, 3)),
    case("one-axis", each(ALL, axis=-2, keepdims=True), floats(2, 3, 2, dtype="float64")),
    case("axes-apart", each(ALL, axis=[2, 0]), floats(2, 3, 2)),
    case("excluded", each(ALL, axis=[1], exclude=True), floats(2, 3, 2)),
    case("all-excluded", each("sum max", axis=[0, 1], exclude=True), floats(2, 3)),
    case("scalar", each("sum mean max"), floats()),
    case("empty", each("sum prod max min argmax", axis=1), floats(2, 0)),
    case("empty-result", each("sum max", axis=1), floats(0, 2)),
    case("unsized", each("sum mean argmax", axis=0), floats(3, 2).unsized(0)),
    case("longer-than-a-chunk", each("sum argmax argmin", axis=0), ints(300, 2, low=-128, high=127, dtype="int8")),
    case("int8-wraps", each(ALL, axis=1), given([[100, 100, 27], [-7, -9, 3]], "int8")),
    case("uint64", each("sum max min argmax"), given([5, 2**63 + 3, 9], "uint64")),
    case("float16", each("sum mean prod"), floats(40, low=0.5, high=1.5, dtype="float16"), tolerance=0),
    case("booleans", each("all any sum max", axis=1), given([[0, 0], [0, 1], [1, 1]], "bool")),
    case("booleans-empty", each("all any"), bools(0)),
    case("ties", each("argmax argmin", axis=1), given([[1, 3, 3, 1], [2, 2, 2, 2]])),
    case("ties-last", each("argmax argmin", axis=1, select_last_index=True), given([[1, 3, 3, 1], [2, 2, 2, 2]])),
    case("nothing-above-the-lowest", each("max argmax"), given([-INF, -INF], "float32")),
    case("positions-along-wide-extents", wide_positions, floats(2, 3), reference=lambda x: [x.argmax(1) + 1]),
    case("only-the-lowest", each("argmax", axis=1), given([[0, 0], [0, 1]], "uint8")),
    case(
        "nan-spreads",
        each("max min argmax argmin", axis=1),
        WITH_NANS,
        reference=lambda x: [x.max(1), x.min(1), x.argmax(1).astype("int32"), x.argmin(1).astype("int32")],
    ),
    rejected("axis-out-of-range", each("sum", axis=2), floats(2, 3), mentions=["sum", "axis 2", "rank 2"]),
    case("variance", lambda x: [relay.variance(x, 1), relay.std(x, [0], True, True, unbiased=True)], floats(2, 4, 2)),
    case("variance-integers", lambda x: relay.variance(x, 1), ints(2, 5, dtype="int64")),
    case(
        "collapse",
        lambda x, y: [relay.collapse_sum_like(x, y), relay.collapse_sum_to(x, (1, 1, 2))],
        floats(2, 3, 2),
        floats(3, 1),
    ),
    rejected("collapse-mismatch", relay.collapse_sum_like, floats(2, 3), floats(2), mentions=["(2, 3)", "(2)"]),
    case("scan-flat", each("cumsum cumprod", exclusive=False), floats(2, 3)),
    case("scan-exclusive", each("cumsum cumprod", axis=-2, exclusive=True), floats(2, 3, 2)),
    case("scan-narrow", each("cumsum cumprod", axis=0, dtype="int8", exclusive=False), ints(6, low=50, high=300)),
    case("scan-booleans", each("cumsum", axis=1, dtype="int32"), bools(2, 4)),
    case("scan-empty", each("cumsum", axis=0), floats(0, 2), reference=lambda x: [x]),
    case("sort", each("sort argsort", axis=1), floats(2, 5, 2)),
    case("sort-falling-ties", each("sort argsort", axis=0, is_ascend=False), ints(9, 2, low=-1, high=1)),
    case("sort-float-indices", each("argsort", dtype="float32"), ints(5, dtype="int64")),
    case("sort-empty", each("sort"), floats(2, 0), reference=lambda x: [x]),
    case(
        "sort-nan-last",
        lambda x: [relay.sort(x), relay.argsort(x, dtype="int64"), relay.topk(x, 2, ret_type="values")],
        WITH_NANS,
        reference=lambda x: [np.sort(x), np.argsort(x, kind="stable"), np.sort(x)[:, :-3:-1]],
    ),
    case(
        "topk",
        lambda x: [
            relay.topk(x, 3, axis=0),
            relay.topk(x, 0, ret_type="values", is_ascend=True),
            relay.topk(x, 2, axis=0, ret_type="indices", is_ascend=True, dtype="int64"),
        ],
        ints(7, 2, low=0, high=3),
    ),
    case("topk-computed", relay.topk, floats(2, 5), given([2], "int64")),
    rejected("topk-too-many", each("topk", k=4), floats(3), mentions=["topk", "4", "(3)"], tvm_refuses=False),
    case(
        "searchsorted",
        lambda rows, x: [relay.searchsorted(rows, x), relay.searchsorted(rows, x, right=True, dtype="int64")],
        given([[-3, 0, 0, 2], [1, 2, 3, 4]]),
        ints(2, 6, low=-4, high=4),
    ),
    case("searchsorted-one-row", relay.searchsorted, given([-1, 0, 1], "float32"), floats(2, 3)),
    rejected("searchsorted-rows", relay.searchsorted, floats(2, 3), floats(3, 3), mentions=["(2, 3)", "(3, 3)"]),
    case("unique", unique, ints(12, low=-3, high=3), reference=unique_reference),
    case("unique-floats", unique, given([2, NAN, 0, -0.0, NAN, 2, -INF], "float32"), reference=unique_reference),
    case("unique-empty", unique, ints(0), reference=unique_reference),
    rejected("unique-rank", unique, ints(2, 2), mentions=["unique", "(2, 2)"]),
]
