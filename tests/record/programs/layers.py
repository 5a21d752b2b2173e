"""Convolutions and matrix products."""

import numpy as np
from cases import Array, Build, case, floats, given, ints, rejected
from tvm import relay
from tvm.relay import nn

NAN = float("nan")
IMAGE, FILTERS = floats(1, 2, 5, 4), floats(3, 2, 3, 2)
BLOCKED = {"channels": 4, "kernel_size": (2, 2), "data_layout": "NCHW2c", "out_layout": "NCHW2c"}


def conv2d(**attributes: object) -> Build:
    return lambda x, w: nn.conv2d(x, w, **attributes)


def transposed_by_numpy(x: Array, w: Array) -> list[Array]:
    """With stride 2 and dilation 3, which TVM does not implement."""
    result = np.zeros((1, w.shape[1], 2 * (x.shape[2] - 1) + 3 * (w.shape[2] - 1) + 1), x.dtype)
    for position, tap in np.ndindex(x.shape[2], w.shape[2]):
        result[0, :, 2 * position + 3 * tap] += x[0, :, position] @ w[:, :, tap]
    return [result]


def conv2d_by_numpy(x: Array, w: Array) -> Array:
    """With a padding of 1."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), w.shape[2:], (2, 3))
    return np.einsum("nchwij,ocij->nohw", windows, w)


def winograd(x: relay.Expr, w: relay.Expr) -> list[relay.Expr]:
    """With the weights laid out as for GPUs, for Arm, and for the generic schedule."""

    def convolve(data: relay.Expr, weights: relay.Expr, tile: int, layout: str = "NCHW") -> relay.Expr:
        return nn.contrib_conv2d_winograd_without_weight_transform(
            data, weights, tile, padding=(1, 1), channels=4, kernel_size=(3, 3), data_layout=layout
        )

    small, medium, large = (nn.contrib_conv2d_winograd_weight_transform(w, tile) for tile in (2, 4, 6))
    return [
        convolve(x, relay.transpose(small, [0, 1, 3, 2]), 2),
        convolve(x, relay.layout_transform(medium, "HWOI", "HWOI2o"), 4),
        relay.transpose(convolve(relay.transpose(x, [0, 2, 3, 1]), large, 6, "NHWC"), [0, 3, 1, 2]),
    ]


def weight_gradient(**attributes: object) -> Build:
    return lambda gradient, x: nn.conv2d_backward_weight(gradient, x, kernel_size=(3, 2), **attributes)


CASES = [
    case("conv1d", lambda x, w: nn.conv1d(x, w, 2, (2, 1), 2), floats(2, 2, 7), floats(3, 2, 3)),
    case(
        "conv1d-channels-last",
        lambda x, w: nn.conv1d(x, w, data_layout="NWC", kernel_layout="WIO"),
        floats(1, 5, 2),
        floats(2, 2, 3),
    ),
    case("conv2d", conv2d(strides=(2, 1), padding=(2, 0, 1, 3), dilation=(1, 2)), IMAGE, FILTERS),
    case("conv2d-many-tiles", conv2d(padding=1), floats(2, 1, 7, 6), floats(5, 1, 3, 3)),
    case("conv2d-unsized", conv2d(channels=3, kernel_size=(3, 2)), IMAGE.unsized(0), FILTERS),
    case(
        "conv2d-groups",
        conv2d(groups=2, data_layout="NHWC", kernel_layout="HWIO"),
        floats(2, 3, 3, 4),
        floats(2, 2, 2, 6),
    ),
    case(
        "conv2d-depth-multiplier",
        conv2d(groups=2, channels=6, kernel_size=(2, 2), data_layout="NHWC", kernel_layout="HWOI"),
        floats(1, 3, 3, 2),
        floats(2, 2, 2, 3),
    ),
    case("conv2d-wraps", conv2d(), ints(1, 2, 3, 3, low=-99, high=99, dtype="int8"), ints(2, 2, 2, 2, dtype="int8")),
    case(
        "conv2d-widens",
        conv2d(out_dtype="int32"),
        ints(1, 2, 3, 3, low=0, high=255, dtype="uint8"),
        ints(2, 2, 2, 2, dtype="int8"),
    ),
    case(
        "conv2d-beyond-double",
        conv2d(),
        ints(1, 2, 2, 3, low=2**40, high=2**41, dtype="int64"),
        ints(2, 2, 2, 2, low=2**19, high=2**20, dtype="int64"),
    ),
    case(
        "conv2d-empty", conv2d(padding=1), floats(0, 2, 5, 4), FILTERS, reference=lambda x, w: [conv2d_by_numpy(x, w)]
    ),
    case(
        "conv2d-nan-by-zero",
        conv2d(padding=1),
        given([[[[NAN, 1, 2, 3]]]], "float32"),
        given([[[[0, 0], [0, 1]]]], "float32"),
        reference=lambda x, w: [conv2d_by_numpy(x, w)],
    ),
    rejected("conv2d-channels", conv2d(), floats(1, 4, 5, 4), FILTERS, mentions=["4 channels", "(3, 2, 3, 2)"]),
    rejected("conv2d-kernel-size", conv2d(kernel_size=(2, 2)), IMAGE, FILTERS, mentions=["kernel_size", "(3, 2)"]),
    rejected("conv2d-too-small", conv2d(dilation=4), IMAGE, FILTERS, mentions=["spans 9", "extent 5"]),
    rejected("conv2d-layout", conv2d(data_layout="NCHH"), IMAGE, FILTERS, mentions=["NCHH"]),
    rejected("conv2d-stride", conv2d(strides=0), IMAGE, FILTERS, mentions=["strides", "at least 1"]),
    case(
        "conv3d",
        lambda x, w: nn.conv3d(x, w, (1, 2, 1), (1, 0, 0, 0, 1, 1), groups=2),
        floats(1, 4, 2, 3, 3),
        floats(2, 2, 2, 2, 2),
    ),
    case(
        "conv3d-channels-last",
        lambda x, w: nn.conv3d(x, w, padding=(0, 1, 0), data_layout="NDHWC", kernel_layout="DHWIO"),
        floats(1, 2, 2, 3, 2),
        floats(2, 2, 2, 2, 3),
    ),
    case(
        "conv1d-transpose",
        lambda x, w: nn.conv1d_transpose(x, w, (2,), (1, 0), output_padding=(1, 1)),
        floats(2, 2, 3),
        floats(2, 3, 3),
    ),
    case(
        "conv1d-transpose-dilated",
        lambda x, w: nn.conv1d_transpose(x, w, (2,), dilation=(3,)),
        floats(1, 2, 3),
        floats(2, 3, 2),
        reference=transposed_by_numpy,
    ),
    case(
        "conv2d-transpose",
        lambda x, w: nn.conv2d_transpose(
            x, w, (2, 3), (1, 0, 0, 2), groups=2, channels=6, kernel_size=(3, 2), output_padding=(1, 2)
        ),
        floats(2, 4, 2, 2),
        floats(4, 3, 3, 2),
    ),
    case(
        "conv2d-transpose-channels-last",
        lambda x, w: nn.conv2d_transpose(x, w, (2, 1), data_layout="NHWC", kernel_layout="HWOI"),
        floats(1, 2, 3, 2),
        floats(2, 2, 3, 2),
    ),
    rejected(
        "conv2d-transpose-channels", nn.conv2d_transpose, IMAGE, floats(3, 4, 2, 2), mentions=["2 channels", "take 3"]
    ),
    case(
        "conv3d-transpose",
        lambda x, w: nn.conv3d_transpose(x, w, (2, 1, 1), (0, 1, 0)),
        floats(1, 2, 2, 3, 2),
        floats(2, 2, 2, 2, 2),
    ),
    case(
        "blocked",
        lambda x, w: nn.contrib_conv2d_nchwc(x, w, kernel_layout="OIHW2i2o", **BLOCKED),
        floats(1, 3, 3, 3, 2),
        floats(2, 3, 2, 2, 2, 2),
    ),
    case(
        "blocked-depthwise",
        lambda x, w: nn.contrib_depthwise_conv2d_nchwc(x, w, groups=4, kernel_layout="OIHW1i2o", **BLOCKED),
        floats(1, 2, 3, 3, 2),
        floats(2, 1, 2, 2, 1, 2),
    ),
    case(
        "winograd-weights",
        lambda w: [nn.contrib_conv2d_winograd_weight_transform(w, tile) for tile in range(2, 9)],
        floats(1, 1, 3, 3),
    ),
    case(
        "winograd-large-weights",
        lambda w: [nn.contrib_conv2d_winograd_weight_transform(w, tile) for tile in range(4, 9)],
        floats(1, 1, 7, 7),
        tolerance=1e-4,
    ),
    case(
        "winograd",
        winograd,
        floats(2, 2, 5, 3),
        floats(4, 2, 3, 3),
        reference=lambda x, w: [conv2d_by_numpy(x, w)] * 3,
        tolerance=1e-4,
    ),
    case(
        "deformable",
        lambda x, offsets, w: nn.deformable_conv2d(x, offsets, w, (2, 1), (1, 0), deformable_groups=2, channels=3),
        floats(2, 2, 3, 3),
        floats(2, 16, 2, 2),
        floats(3, 2, 2, 2),
    ),
    case(
        "deformable-channels-last",
        lambda x, offsets, w: nn.deformable_conv2d(x, offsets, w, channels=3, data_layout="NHWC", kernel_layout="HWIO"),
        floats(1, 3, 3, 2),
        floats(1, 2, 2, 8),
        floats(2, 2, 2, 3),
    ),
    rejected(
        "deformable-offsets",
        lambda *x: nn.deformable_conv2d(*x, channels=3),
        IMAGE,
        floats(1, 6, 3, 3),
        FILTERS,
        mentions=["(1, 12, 3, 3)"],
    ),
    case("weight-gradient", weight_gradient(strides=(2, 1), padding=(1, 0)), floats(2, 3, 3, 3), floats(2, 2, 6, 4)),
    case("weight-gradient-depthwise", weight_gradient(groups=2, channels=2), floats(2, 2, 2, 2), floats(2, 2, 4, 3)),
    case(
        "correlation",
        lambda x, y: [nn.correlation(x, y, 3, 2, 2, 2, (3, 2), multiply, "NCHW") for multiply in (True, False)],
        floats(1, 2, 3, 5),
        floats(1, 2, 3, 5),
    ),
    case("dense", lambda x, w: [nn.dense(x, w), nn.dense(x, w, 6, "float64")], floats(3, 5).unsized(0), floats(6, 5)),
    case(
        "dense-of-any-rank",
        lambda x, y, w: [nn.dense(x, w), nn.dense(y, w)],
        floats(2, 2, 3),
        floats(3),
        floats(2, 3),
        reference=lambda x, y, w: [x @ w.T, y @ w.T],
    ),
    case("dense-empty", nn.dense, floats(2, 0), floats(3, 0), reference=lambda x, w: [x @ w.T]),
    case("dense-wraps", nn.dense, ints(2, 3, low=2**20, high=2**30), ints(2, 3, low=-(2**30), high=2**30)),
    rejected("dense-depth", nn.dense, floats(2, 3), floats(4, 5), mentions=["(2, 3)", "(4, 5)"], tvm_refuses=False),
    rejected(
        "dense-units", lambda x, w: nn.dense(x, w, 5), floats(2, 3), floats(4, 3), mentions=["units is 5", "(4, 3)"]
    ),
    case("dense-pack", lambda x, w: nn.contrib_dense_pack(x, w, "NC2n"), floats(2, 3), floats(3, 3, 2)),
    case(
        "matmul",
        lambda x, y: [nn.matmul(x, y, None, "", a, b) for a in (False, True) for b in (False, True)],
        floats(3, 3),
        floats(3, 3),
    ),
    case(
        "batch-matmul",
        lambda x, y: [nn.batch_matmul(x, y, "", a, b) for a in (False, True) for b in (False, True)],
        floats(2, 3, 3),
        floats(1, 3, 3),
    ),
    case(
        "batch-matmul-shared-left",
        lambda x, y: nn.batch_matmul(x, y, "int32"),
        ints(1, 2, 3, dtype="int8"),
        ints(3, 4, 3, dtype="int8"),
    ),
    rejected(
        "batch-matmul-batches", nn.batch_matmul, floats(2, 1, 1), floats(3, 1, 1), mentions=["(2, 1, 1)", "(3, 1, 1)"]
    ),
]
