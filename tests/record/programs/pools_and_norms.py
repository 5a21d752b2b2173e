"""Pools, normalisations, softmax and losses."""

import numpy as np
from cases import Build, case, floats, given, ints, rejected
from tvm import relay
from tvm.relay import nn

NAN, INF = float("nan"), float("inf")
HUGE = 2**31 - 1
IMAGE = floats(1, 2, 5, 6)
CHANNELS = floats(4)
TARGETS = given([[0, 2], [1, 0]])


def pools(rank: int, **attributes: object) -> Build:
    maximum, average = getattr(nn, f"max_pool{rank}d"), getattr(nn, f"avg_pool{rank}d")
    return lambda x: [
        maximum(x, **attributes),
        *(average(x, count_include_pad=pad, **attributes) for pad in (False, True)),
    ]


def adaptive(rank: int, *sizes: object, **attributes: object) -> Build:
    kinds = [getattr(nn, f"adaptive_{kind}_pool{rank}d") for kind in ("max", "avg")]
    return lambda x: [pool(x, size, **attributes) for pool in kinds for size in sizes]


def pool_gradients(gradient: relay.Expr, x: relay.Expr) -> list[relay.Expr]:
    window = {"pool_size": (3, 2), "strides": (2, 2), "padding": (1, 0, 1, 0), "ceil_mode": True}
    averages = [nn.avg_pool2d_grad(gradient, x, count_include_pad=pad, **window) for pad in (False, True)]
    return [nn.max_pool2d_grad(gradient, x, **window), *averages]


def softmaxes(x: relay.Expr) -> list[relay.Expr]:
    return [function(x, axis) for function in (nn.softmax, nn.fast_softmax, nn.log_softmax) for axis in (0, -1)]


CASES = [
    case("pool1d", pools(1, pool_size=3, strides=2, dilation=2, padding=(2, 1), layout="NWC"), floats(2, 8, 2)),
    case("pool2d", pools(2, pool_size=(3, 2), strides=(2, 3), padding=(1, 0, 2, 1)), IMAGE.unsized(0)),
    case("pool2d-overhang", pools(2, pool_size=(3, 3), strides=(3, 2), padding=(1, 0, 0, 0), ceil_mode=True), IMAGE),
    case("pool2d-integers", pools(2, pool_size=2, strides=2, padding=1, layout="NHWC"), ints(1, 4, 4, 2)),
    case("pool2d-blocked", pools(2, pool_size=2, layout="NCHW2c"), floats(1, 2, 3, 2, 2)),
    case("pool1d-trailing-axis", pools(1, pool_size=2), floats(1, 2, 3, 2)),
    case("pool2d-trailing-axes", pools(2, pool_size=2, padding=(1, 0, 0, 0)), floats(2, 2, 2, 3, 2, 3)),
    case("pool2d-trailing-axis-nhwc", pools(2, pool_size=2, layout="NHWC"), floats(1, 3, 2, 2, 3)),
    case("pool2d-trailing-axis-unsized", pools(2, pool_size=2), floats(1, 2, 3, 2, 2).unsized(4)),
    case("pool2d-blocked-batch", pools(2, pool_size=2, layout="NCHW2n3c"), floats(2, 1, 3, 2, 2, 3)),
    case("pool3d-trailing-axis", pools(3, pool_size=(2, 1, 2)), floats(1, 2, 2, 2, 3, 2)),
    case("adaptive-trailing-axis", adaptive(2, (2, 2)), floats(1, 2, 3, 4, 2)),
    case("global-trailing-axis", lambda x: [nn.global_max_pool2d(x), nn.global_avg_pool2d(x)], floats(1, 2, 2, 3, 2)),
    case(
        "pool2d-only-padding",
        lambda x: [pool(x, 1, 2, ceil_mode=True) for pool in (nn.max_pool2d, nn.avg_pool2d)],
        floats(1, 1, 2, 2),
    ),
    case(
        "pool2d-huge-window",
        lambda x: nn.max_pool2d(x, (HUGE, HUGE), padding=(0, 0, HUGE - 5, HUGE - 6)),
        IMAGE,
        reference=lambda x: [x.max((2, 3), keepdims=True)],
    ),
    case(
        "pool1d-nan",
        lambda x: nn.max_pool1d(x, 2),
        given([[[1, NAN, 2, -INF, -INF]]], "float32"),
        reference=lambda _: [np.array([[[NAN, NAN, 2, np.finfo("float32").min]]], "float32")],
    ),
    case(
        "pool3d",
        pools(3, pool_size=2, strides=(1, 2, 2), padding=(1, 0, 0, 0, 1, 0), layout="NDHWC"),
        floats(1, 2, 3, 4, 2),
    ),
    rejected("pool2d-rank", lambda x: nn.max_pool2d(x, 2), floats(4, 4), mentions=["NCHW", "(4, 4)"]),
    rejected("pool2d-too-small", lambda x: nn.avg_pool2d(x, 8), IMAGE, mentions=["spans 8", "extent 5"]),
    case("adaptive1d", adaptive(1, 2, 7), ints(1, 2, 5, low=-99, high=99)),
    case("adaptive2d", adaptive(2, (3, 2), [1]), IMAGE),
    case("adaptive2d-same-size", adaptive(2, None), floats(1, 1, 2, 3)),
    case("adaptive3d", adaptive(3, (2, 1, 3), layout="NDHWC"), floats(1, 3, 2, 4, 2)),
    case(
        "global",
        lambda x: [pool(x, "NHWC") for pool in (nn.global_max_pool2d, nn.global_avg_pool2d)],
        floats(2, 3, 2, 3).unsized(0),
    ),
    case("global-wraps", nn.global_avg_pool2d, ints(1, 2, 3, 3, low=50, high=120, dtype="int8")),
    rejected(
        "global-divisor-wraps",
        nn.global_avg_pool2d,
        ints(1, 1, 16, 16, dtype="int8"),
        mentions=["256", "int8"],
        tvm_refuses=False,
    ),
    case("pool-gradients", pool_gradients, floats(1, 2, 3, 3), floats(1, 2, 5, 5)),
    case(
        "batch-norm",
        lambda *x: [nn.batch_norm(*x, axis=-1)[0], nn.batch_norm(*x, epsilon=0.5, center=False, scale=False)[0]],
        floats(2, 4, 4),
        *[CHANNELS] * 3,
        floats(4, low=0.1),
    ),
    rejected(
        "batch-norm-channels",
        lambda *x: nn.batch_norm(*x)[0],
        floats(2, 3),
        *[CHANNELS] * 4,
        mentions=["(2, 3)", "(4)"],
    ),
    case(
        "layer-norm",
        lambda *x: [nn.layer_norm(*x), nn.layer_norm(*x, 0, 0.1, False)],
        floats(4, 2, 4),
        CHANNELS,
        CHANNELS,
    ),
    case(
        "instance-norm",
        lambda *x: [nn.instance_norm(*x), nn.instance_norm(*x, -1, scale=False)],
        floats(2, 4, 2, 4),
        CHANNELS,
        CHANNELS,
    ),
    case(
        "group-norm",
        lambda *x: [nn.group_norm(*x, 2), nn.group_norm(*x, 1, -1)],
        floats(2, 4, 2, 4),
        CHANNELS,
        CHANNELS,
    ),
    rejected(
        "group-norm-groups",
        lambda *x: nn.group_norm(*x, 3),
        floats(2, 4),
        CHANNELS,
        CHANNELS,
        mentions=["4 channels", "3 groups"],
    ),
    case("local-response", lambda x: [nn.lrn(x, 3, 1, 1.5, 0.3, 0.6), nn.lrn(x, 7, 3, alpha=0.5)], floats(1, 4, 2, 3)),
    case("l2-normalize", lambda x: [nn.l2_normalize(x, 3.0, [1]), nn.l2_normalize(x, 1e-6, [0, -1])], floats(2, 3, 2)),
    case("softmax", softmaxes, floats(3, 2, 4, low=-9, high=9), tolerance=1e-4),
    case(
        "softmax-extremes",
        nn.softmax,
        given([[1000, -INF, 1000], [1, NAN, 2]], "float32"),
        reference=lambda _: [np.array([[0.5, 0, 0.5], [NAN] * 3], "float32")],
    ),
    case("softmax-empty", nn.softmax, floats(2, 0), reference=lambda x: [x]),
    rejected("softmax-axis", lambda x: nn.softmax(x, 2), floats(2, 3), mentions=["axis 2", "rank 2"]),
    case(
        "nll-loss",
        lambda *x: [nn.nll_loss(*x, way, 1) for way in ("mean", "sum", "none")],
        floats(2, 3, 2),
        TARGETS,
        floats(3, low=0.1),
    ),
    rejected(
        "nll-loss-target",
        nn.nll_loss,
        floats(2, 2, 2),
        TARGETS,
        floats(2),
        mentions=["target 2", "2 classes"],
        tvm_refuses=False,
    ),
    case(
        "cross-entropy",
        lambda *x: [nn.cross_entropy(*x), nn.cross_entropy_with_logits(*x)],
        floats(2, 3, low=0.1),
        floats(2, 3, low=0),
    ),
]
