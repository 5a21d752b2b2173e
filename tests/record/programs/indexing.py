"""Reading and writing at computed indices, and sparse tensors."""

from cases import Build, Case, Input, bools, case, floats, given, ints, rejected
from tvm import relay
from tvm.relay import nn

# A 3 x 3 matrix in compressed sparse rows, whose second row is empty.
COLUMNS, STARTS = given([0, 2, 1, 2]), given([0, 2, 2, 4])


def out_of_range(name: str, build: Build, *inputs: Input, mentions: list[str]) -> Case:
    return rejected(f"{name}-out-of-range", build, *inputs, mentions=mentions, tvm_refuses=False)


def sparse_dense(dense: relay.Expr, *sparse: relay.Expr) -> list[relay.Expr]:
    return [nn.sparse_dense(dense, sparse), nn.sparse_dense(dense, sparse, sparse_lhs=True)]


def longs(values: object) -> Input:
    return given(values, "int64")


CASES = [
    case(
        "take",
        lambda x, i: [relay.take(x, i, axis, mode=mode) for axis in (None, 0, -1) for mode in ("clip", "wrap")],
        ints(3, 4, dtype="int16"),
        given([[-1, 2], [13, -6]]),
    ),
    case("take-scalar", lambda x, i: [relay.take(x, i, 1, mode="fast"), relay.take(x, i)], floats(2, 3, 2), longs(2)),
    case(
        "take-batches",
        lambda x, i: [relay.take(x, i, axis, 1) for axis in (1, 2)],
        floats(2, 3, 3),
        ints(2, 2, low=0, high=3),
    ),
    case("take-unsigned", lambda x, i: relay.take(x, i, 0), bools(3), given([0, 200], "uint8")),
    case("take-nothing", lambda x, i: relay.take(x, i, 0), floats(3, 2), ints(0)),
    out_of_range(
        "take", lambda x, i: relay.take(x, i, mode="fast"), floats(3), given([0, 3]), mentions=["index 3", "[1]"]
    ),
    out_of_range("take-empty", relay.take, floats(0), given([0]), mentions=["extent 0"]),
    rejected("take-by-floats", relay.take, floats(3), floats(2), mentions=["take", "float32"]),
    case("gather", lambda x, i: relay.gather(x, -2, i), floats(2, 3, 2), ints(2, 4, 2, low=0, high=2)),
    out_of_range(
        "gather", lambda x, i: relay.gather(x, 1, i), floats(1, 2), given([[0, -1]]), mentions=["-1", "[0, 1]"]
    ),
    rejected("gather-rank", lambda x, i: relay.gather(x, 0, i), floats(2, 2), given([0]), mentions=["(2, 2)", "(1)"]),
    case(
        "gather-nd",
        lambda x, i: [relay.gather_nd(x, i, batches) for batches in (0, 1)],
        floats(2, 2, 2),
        ints(2, 2, 3, low=0, high=1),
    ),
    case("gather-nd-one", relay.gather_nd, floats(2, 3), longs([1, 2])),
    out_of_range("gather-nd", relay.gather_nd, floats(2, 3), given([[0, 1], [3, 0]]), mentions=["index 3", "extent 3"]),
    rejected("gather-nd-coordinates", relay.gather_nd, floats(2), given([[0], [0]]), mentions=["(2, 1)", "(2)"]),
    case("adv-index", lambda *x: relay.adv_index(x), floats(3, 4, 2), longs([[2], [0]]), longs([3, 1, 1])),
    out_of_range("adv-index", lambda *x: relay.adv_index(x), floats(3), longs([5]), mentions=["index 5"]),
    case(
        "scatter-elements",
        lambda *x: [relay.scatter_elements(*x, -1, how) for how in ("update", "add", "mul", "mean", "min", "max")],
        floats(3, 3),
        given([[0, -1, 0], [1, 1, -2]]),
        floats(2, 3),
    ),
    case(
        "scatter-elements-integers",
        lambda *x: relay.scatter_elements(*x, 0, "add"),
        ints(3, 2),
        given([[2, 0], [2, 1]]),
        ints(2, 2),
    ),
    out_of_range("scatter-elements", relay.scatter_elements, floats(2), given([-3]), floats(1), mentions=["index -3"]),
    case(
        "scatter-nd",
        lambda *x: [relay.scatter_nd(*x, how) for how in ("update", "add", "mul", "min", "max")],
        floats(2, 3, 2),
        given([[1, 0, 1], [2, 0, 2]]),
        floats(3, 2),
    ),
    out_of_range("scatter-nd", relay.scatter_nd, floats(2), given([[2]]), floats(1), mentions=["index 2"]),
    rejected(
        "scatter-nd-updates", relay.scatter_nd, floats(2, 3), given([[0]]), floats(1, 2), mentions=["(1, 3)", "(1, 2)"]
    ),
    case("invert-permutation", relay.invert_permutation, given([3, 0, 1, 2])),
    rejected("not-a-permutation", relay.invert_permutation, given([1, 1]), mentions=["permutation"], tvm_refuses=False),
    case("argwhere", relay.argwhere, ints(2, 3, 2, low=-1, high=1)),
    case("argwhere-none", relay.argwhere, given([0, 0], "float32")),
    case(
        "unravel",
        lambda i, j, shape: [relay.unravel_index(x, shape) for x in (i, j)],
        given([0, 7, 23, 25]),
        given(9),
        given([2, 3, 4]),
    ),
    out_of_range("unravel", relay.unravel_index, given([1]), given([2, 0]), mentions=["extent 0"]),
    case(
        "to-dense",
        lambda i, x, y: relay.sparse_to_dense(i, [2, 3], x, y),
        given([[0, 1], [1, 2], [0, 1], [2, 0]]),
        floats(4),
        floats(),
    ),
    case("to-dense-scalar", lambda i, x, y: relay.sparse_to_dense(i, [3], x, y), given(1), ints(), ints()),
    case("to-dense-computed", relay.sparse_to_dense, given([3, 0]), longs([4]), floats(2), floats()),
    case("sparse-reshape", relay.sparse_reshape, longs([[0, 0, 1], [1, 2, 3]]), longs([2, 3, 6]), longs([9, -1])),
    case(
        "fill-empty-rows",
        relay.sparse_fill_empty_rows,
        longs([[0, 1], [0, 3], [2, 0]]),
        longs([5, 6, 7]),
        longs([4, 4]),
        longs([9]),
    ),
    case(
        "fill-all-rows", relay.sparse_fill_empty_rows, ints(0, 2, dtype="int64"), longs([]), longs([2, 4]), longs([9])
    ),
    out_of_range(
        "fill-rows",
        relay.sparse_fill_empty_rows,
        longs([[4]]),
        longs([5]),
        longs([4]),
        longs([9]),
        mentions=["index 4"],
    ),
    case("sparse-dense", sparse_dense, floats(2, 3), floats(4), COLUMNS, STARTS),
    case("sparse-dense-blocks", sparse_dense, floats(2, 6), floats(4, 3, 2), COLUMNS, STARTS),
    out_of_range(
        "sparse-dense", sparse_dense, floats(2, 3), floats(4), COLUMNS, given([0, 5]), mentions=["row pointers", "5"]
    ),
    case("sparse-add", lambda x, *sparse: nn.sparse_add(x, sparse), floats(3, 3), floats(4), COLUMNS, STARTS),
    case("sparse-transpose", lambda *sparse: nn.sparse_transpose(sparse), floats(4), COLUMNS, STARTS),
]
