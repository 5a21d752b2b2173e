"""Operators that make tensors, or move their elements by a fixed pattern."""

import numpy as np
from cases import Input, bools, case, floats, given, ints, rejected
from tvm import relay
from tvm.relay import nn
from tvm.relay.op import vm

HUGE = 2**63 - 1
CODES = [[4, 0, 2], [-1, 0], [2, -2], [-3, -1], [0, -3], [-4, 1, 2, -2], [2, -4, -1, 3, -2]]
WIDTHS = ((1, 2), (2, 0))


def small(*shape: int) -> Input:
    return ints(*shape, low=-99, high=99, dtype="int8")


CASES = [
    case("reshape-codes", lambda x: [relay.reshape(x, codes) for codes in CODES], small(2, 3, 4)),
    case("reshape-unsized", lambda x: [relay.reshape(x, codes) for codes in CODES[1:5]], small(2, 3, 4).unsized(0)),
    case("reshape-reverse", lambda x: [relay.reverse_reshape(x, to) for to in ([-1, 0], [0, -3])], small(2, 3, 4)),
    case("reshape-scalars", lambda x, y: [relay.reshape(x, [1, -1]), relay.reshape(y, [])], floats(), floats(1, 1)),
    case("reshape-empty", lambda x: [relay.reshape(x, [3, 0], True), relay.reshape(x, [0, -1, 2])], floats(0, 4)),
    case("reshape-computed", relay.reshape, small(2, 3, 4), given([0, -1, 2], "int64")),
    case("reshape-a-view", lambda x: [relay.reshape(relay.transpose(x), to) for to in ([-1], [2, 2, 3])], small(3, 4)),
    case(
        "reshape-like",
        lambda x, y: [relay.reshape_like(x, y), relay.reshape_like(x, y, 1, None, -2, 3), nn.batch_flatten(x)],
        small(2, 3, 4),
        small(2, 6, 2),
    ),
    case(
        "reshape-in-the-vm",
        lambda x, y: vm.reshape_tensor(x, vm.shape_of(y), [3, 2]),
        small(2, 3),
        small(3, 2),
        reference=lambda x, y: [x.reshape(y.shape)],
    ),
    rejected("reshape-count", lambda x: relay.reshape(x, [4, -1]), small(2, 3), mentions=["(2, 3)", "[4, -1]"]),
    rejected("reshape-two-inferred", lambda x: relay.reshape(x, [-1, -1]), small(4), mentions=["only one -1"]),
    rejected("reshape-past-the-end", lambda x: relay.reshape(x, [0, 0]), small(4), mentions=["[0, 0]", "(4)"]),
    case("squeeze", lambda x: [relay.squeeze(x, axes) for axes in (None, [-1], [], [2, 0])], small(1, 3, 1)),
    case("squeeze-computed", relay.squeeze, small(1, 3, 1), given([2], "int64")),
    rejected("squeeze-extent", lambda x: relay.squeeze(x, [1]), small(1, 3), mentions=["axis 1", "(1, 3)"]),
    case("expand", lambda x: [relay.expand_dims(x, *how) for how in ((-1, 2), (0, 1), (1, 0))], small(2, 3)),
    case("expand-computed", lambda x, axis: relay.expand_dims(x, axis, 2), small(2, 3), given(1, "int64")),
    rejected("expand-axis", lambda x: relay.expand_dims(x, 3), small(2), mentions=["expand_dims", "axis 3"]),
    case(
        "transpose",
        lambda x: [relay.transpose(x), relay.transpose(x, [1, -1, 0]), relay.reverse(x, -2)],
        floats(2, 3, 2),
    ),
    case("transpose-empty", lambda x: [relay.transpose(x), relay.reverse(x, 0)], floats(0, 2)),
    rejected("transpose-twice", lambda x: relay.transpose(x, [0, 0]), small(2, 2), mentions=["[0, 0]"]),
    case(
        "broadcast",
        lambda x, y, to: [relay.broadcast_to(x, (2, 2, 3)), relay.broadcast_to_like(x, y), relay.broadcast_to(x, to)],
        small(2, 1),
        small(2, 4),
        given([1, 2, 2], "int64"),
    ),
    rejected("broadcast-shrinks", lambda x: relay.broadcast_to(x, (1,)), small(2), mentions=["(2)", "(1)"]),
    case("tile", lambda x: [relay.tile(x, (2,)), relay.tile(x, (2, 3, 1)), relay.repeat(x, 3, -2)], small(2, 3)),
    case("tile-computed", relay.tile, small(2, 3), given([2, 1, 2])),
    case("tile-scalar", lambda x: relay.tile(x, (3,)), floats()),
    case("meshgrid", lambda *x: [relay.meshgrid(x, how) for how in ("ij", "xy")], small(2), small(3), small()),
    case("sliding-window", lambda x: relay.sliding_window(x, 1, [2, 3], [2, 1]), small(2, 5, 4)),
    case(
        "slice",
        lambda x: [
            relay.strided_slice(x, [1, -3], [HUGE, -1]),
            relay.strided_slice(x, [-1, 9, 0], [-9, 0, 3], [-1, -2, 2]),
            relay.strided_slice(x, [1, 1], [-1, 2], slice_mode="size"),
            relay.strided_slice(x, [2, 0], [0, 9], [-1, 7], axes=[2, 0]),
            relay.strided_slice(x, [1], [2], [1, -1]),
            relay.strided_slice(x, [1], [1]),
        ],
        small(3, 4, 3),
    ),
    case("slice-unsized", lambda x: relay.strided_slice(x, [1, 0], [9, -1]), small(3, 4).unsized(0)),
    case("slice-computed", relay.strided_slice, small(3, 4, 2), given([-2, 3]), given([9, 0]), given([1, -2])),
    case(
        "slice-by-huge-steps",
        lambda x: relay.strided_slice(x, [1, 9], [9, -9], [2**31 - 1, -(2**31) + 1]),
        small(3, 4),
    ),
    rejected("slice-by-zero", relay.strided_slice, small(3), given([0]), given([2]), given([0]), mentions=["stride"]),
    case(
        "slice-like", lambda x, y: [relay.slice_like(x, y), relay.slice_like(x, y, [-2])], small(3, 4, 2), small(2, 3)
    ),
    rejected("slice-like-longer", relay.slice_like, small(2), small(3), mentions=["(2)", "(3)"]),
    case("strided-set", lambda x, y: relay.strided_set(x, y, [0, 3], [3, 0], [2, -1]), small(3, 4, 2), small(2, 3, 2)),
    case("concatenate", lambda *x: relay.concatenate(x, -2), small(2, 1, 2), small(2, 0, 2), small(2, 3, 2)),
    case("concatenate-unsized", lambda *x: relay.concatenate(x, 0), bools(2, 3).unsized(0), bools(1, 3)),
    rejected(
        "concatenate-shapes",
        lambda *x: relay.concatenate(x, 0),
        small(2, 3),
        small(2, 4),
        mentions=["(2, 3)", "(2, 4)"],
    ),
    case(
        "stack",
        lambda x, y, z: [relay.stack([x, y], -1), relay.stack([x, y], 1), relay.stack([z, z], 0)],
        small(2, 3),
        small(2, 3),
        floats(),
    ),
    case("split", lambda x: [relay.split(x, 3, -1), relay.split(x, [1, 4], 1)], small(2, 6)),
    case("split-unsized", lambda x: [relay.split(x, 2), relay.split(x, [1])], small(4, 2).unsized(0)),
    rejected("split-uneven", lambda x: relay.split(x, 4), small(6), mentions=["split", "(6)", "4"]),
    case("fifo", lambda x, buffer: nn.fifo_buffer(x, buffer, 1), small(2, 2), small(2, 5)),
    case("pad", lambda x: [nn.pad(x, WIDTHS, 7.5, mode) for mode in ("constant", "edge", "reflect")], small(3, 4)),
    case(
        "pad-crops", lambda x: [nn.pad(x, widths, 1) for widths in (((-1, 1), (1, -2)), ((-4, 3), (0, 0)))], small(3, 4)
    ),
    case("pad-empty", lambda x: nn.pad(x, WIDTHS, 3), floats(0, 1)),
    case("pad-computed", nn.pad, floats(2, 2), given(WIDTHS), floats()),
    case("pad-mirror", lambda x: [nn.mirror_pad(x, WIDTHS, mode) for mode in ("SYMMETRIC", "REFLECT")], small(3, 4)),
    case(
        "pad-wider-than-the-axis",
        lambda x: [nn.mirror_pad(x, [(7, 8)], mode) for mode in ("SYMMETRIC", "REFLECT")],
        small(3),
        reference=lambda x: [np.pad(x, (7, 8), mode) for mode in ("symmetric", "reflect")],
    ),
    rejected("pad-rank", lambda x: nn.pad(x, WIDTHS), small(3), mentions=["nn.pad", "(3)"]),
    rejected("pad-crops-too-much", lambda x: nn.pad(x, [(-2, -2)]), small(3), mentions=["(-2, -2)", "(3)"]),
    case("dilate", lambda x: nn.dilate(x, [1, 3, 2], 0.5), floats(2, 2, 2)),
    case(
        "constants",
        lambda x, value: [
            relay.zeros((2, 0), "int8"),
            relay.ones((), "float16"),
            relay.full(value, (2, 2), "int32"),
            relay.zeros_like(x),
            relay.ones_like(x),
            relay.full_like(x, value),
        ],
        floats(2, dtype="float64"),
        given(2.75, "float32"),
    ),
    case(
        "constants-computed",
        lambda shape, value: [
            relay.zeros(shape, "bool"),
            relay.ones(shape, "int64"),
            relay.full(value, shape, "float32"),
        ],
        given([2, 3], "int64"),
        floats(),
    ),
    rejected(
        "negative-extent", lambda shape: relay.zeros(shape, "int8"), given([2, -1]), mentions=["-1"], tvm_refuses=False
    ),
    rejected("fill-with-a-vector", lambda x: relay.full(x, (2,)), floats(2), mentions=["full", "scalar", "(2)"]),
    case(
        "shapes",
        lambda x, y: [relay.shape_of(x), relay.ndarray_size(y, "int64"), relay.ndarray_size(x)],
        small(2, 3).unsized(0),
        floats(),
    ),
    case("arange", lambda: relay.arange(relay.const(0.5), relay.const(2.0), relay.const(0.4))),
    case("arange-falling", lambda *x: relay.arange(*x, "int32"), given(9), given(-2), given(-3)),
    case("arange-constant", lambda: relay.arange(relay.const(1), relay.const(8), relay.const(3), "int32")),
    rejected(
        "arange-by-zero",
        lambda *x: relay.arange(*x, "int32"),
        given(0),
        given(2),
        given(0),
        mentions=["step"],
        tvm_refuses=False,
    ),
    case(
        "one-hot",
        lambda *x: [relay.one_hot(*x, 3, axis, "float32") for axis in (-1, 0, 1)],
        given([[0, 2], [-1, 3]]),
        floats(),
        floats(),
    ),
    case("one-hot-computed", lambda *x: relay.one_hot(*x, -1, "int32"), given([1, 0]), ints(), ints(), given(3)),
    case("trilu", lambda x, k: [relay.trilu(x, k), relay.trilu(x, relay.negative(k), False)], small(2, 3, 4), given(1)),
    case("set-diagonal", lambda x, y: relay.matrix_set_diag(x, y, 1), small(2, 3, 4), small(2, 3)),
    case(
        "set-band",
        lambda x, y: [relay.matrix_set_diag(x, y, (-1, 2), how) for how in ("RIGHT_LEFT", "LEFT_RIGHT")],
        small(2, 3, 4),
        small(2, 4, 3),
    ),
    rejected(
        "set-diagonal-short", relay.matrix_set_diag, small(3, 3), small(2), mentions=["(3)", "(2)"], tvm_refuses=False
    ),
    case(
        "sequence-mask",
        lambda x, n: [relay.sequence_mask(x, n, -1, axis) for axis in (0, 1)],
        floats(3, 3, 2),
        given([0, 2, 5]),
    ),
    case(
        "reverse-sequence",
        lambda x, n: [relay.reverse_sequence(x, n), relay.reverse_sequence(x, n, 0, -1)],
        small(3, 4, 3),
        given([0, 2, 9]),
    ),
    rejected(
        "reverse-sequence-lengths", relay.reverse_sequence, small(3, 4), given([1, 2]), mentions=["(3, 4)", "(2)"]
    ),
]
