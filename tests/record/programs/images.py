"""Resizing, warping and rearranging images."""

import numpy as np
from cases import Build, case, floats, given, ints, rejected
from tvm import relay
from tvm.relay import image, nn

COORDINATES = ["half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn"]
ROUNDINGS = ["", "round", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
METHODS = ["nearest_neighbor", "linear", "cubic"]
PADDINGS = ["zeros", "border", "reflection"]
IMAGE = floats(1, 2, 3, 4)
CROP = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 7}


def nearest(coordinates: str) -> Build:
    return lambda x: [image.resize1d(x, (8,), None, "NCW", METHODS[0], coordinates, way) for way in ROUNDINGS]


def grid_sample(methods: list[str], layout: str, align_corners: bool) -> Build:
    return lambda *x: [
        image.grid_sample(*x, method, layout, way, align_corners) for method in methods for way in PADDINGS
    ]


def crops(x: relay.Expr, boxes: relay.Expr, indices: relay.Expr) -> list[relay.Expr]:
    return [image.crop_and_resize(x, boxes, indices, (3, 2), "NHWC", way, 7) for way in ("bilinear", METHODS[0])]


def transforms(source: str, *targets: str) -> Build:
    return lambda x: [relay.layout_transform(x, source, target) for target in targets]


CASES = [
    *(case(f"nearest-{way}", nearest(way), ints(1, 1, 4, low=-99, high=99)) for way in COORDINATES[:3]),
    case(
        "linear",
        lambda x: [image.resize2d(x, (2, 5), None, "NCHW", "linear", way) for way in COORDINATES],
        IMAGE.unsized(0),
    ),
    case("linear-to-one", lambda x: image.resize2d(x, (1, 1), None, "NCHW", "linear", "pytorch_half_pixel"), IMAGE),
    case(
        "linear-integers",
        lambda x: [image.resize2d(x, (5, 7), out_dtype=to) for to in (None, "float32")],
        ints(1, 1, 3, 3, low=0, high=255, dtype="uint8"),
    ),
    case(
        "cubic",
        lambda x: [
            image.resize2d(x, (3, 5), None, "NHWC", "cubic", cubic_alpha=-0.75, cubic_exclude=way) for way in (0, 1)
        ],
        floats(1, 2, 3, 2),
    ),
    case(
        "whole-factor",
        lambda x: image.resize2d(x, (6, 5), None, "NCHW2c", METHODS[0], "asymmetric", "ceil"),
        floats(1, 1, 2, 3, 2),
    ),
    case("region", lambda x: image.resize2d(x, (3, 4), (0.2, -0.1, 1.2, 0.7), **CROP), IMAGE),
    case("volume", lambda x: [image.resize3d(x, (3, 2, 4), method=way) for way in METHODS], floats(1, 1, 2, 3, 3)),
    case(
        "volume-region",
        lambda x: image.resize3d(x, (2, 2, 3), (0.1, 0.2, 0.3, 1.2, 0.7, 0.9), **CROP),
        floats(1, 1, 2, 3, 4),
    ),
    case("computed-size", lambda x, size: image.resize2d(x, size), IMAGE, given([2, 5], "int64")),
    rejected("resize-method", lambda x: image.resize2d(x, (2, 2), method="area"), IMAGE, mentions=["area", "linear"]),
    rejected(
        "resize-nothing", lambda x: image.resize1d(x, (2,)), floats(1, 1, 0), mentions=["(1, 1, 0)"], tvm_refuses=False
    ),
    case(
        "upsampling",
        lambda x: [
            nn.upsampling(x, 2, 1.4),
            nn.upsampling(x, 1.5, 2, "NHWC", "bilinear", True),
            nn.upsampling(x, 1, 2, "NCHW", "bicubic"),
        ],
        IMAGE,
    ),
    case(
        "upsampling-ties",
        lambda x, s: [nn.upsampling(x, 1.5, 0.5), nn.upsampling(x, s, s)],
        floats(1, 1, 3, 5),
        given(1.5, "float32"),
    ),
    case(
        "upsampling3d",
        lambda x: [nn.upsampling3d(x, 2, 1, 1.5, "NDHWC", way) for way in (METHODS[0], "trilinear")],
        floats(1, 2, 2, 2, 2),
    ),
    case("computed-scales", lambda x, s: nn.upsampling(x, s, s, method="bilinear"), IMAGE, given(1.5, "float32")),
    case("computed-scales-3d", lambda x, s: nn.upsampling3d(x, s, s, s), floats(1, 1, 2, 1, 2), given(2, "float32")),
    case(
        "crop-and-resize",
        crops,
        floats(2, 4, 5, 2),
        given([[0.1, 0.2, 0.9, 0.6], [1.2, 0.3, 0, 1]], "float32"),
        given([1, 0]),
    ),
    case(
        "crop-to-the-edge",
        lambda *x: image.crop_and_resize(*x, (8, 2), "NCHW", extrapolation_value=7),
        floats(1, 1, 4, 2),
        given([[0, 0, 1, 1]], "float32"),
        given([0]),
    ),
    rejected(
        "crop-of-no-image",
        crops,
        IMAGE,
        floats(1, 4),
        given([1]),
        mentions=["image 1", "batch has 1"],
        tvm_refuses=False,
    ),
    case("affine-grid", lambda x: image.affine_grid(x, (2, 3)), floats(2, 2, 3)),
    *(
        case(
            f"grid-sample-{name}",
            grid_sample(["bilinear", "nearest", "bicubic"], "NCHW", aligned),
            floats(2, 2, 3, 4),
            floats(2, 2, 2, 2),
        )
        for name, aligned in (("corners", True), ("centres", False))
    ),
    case(
        "grid-sample-ties",
        grid_sample(["nearest"], "NCHW", False),
        floats(1, 1, 5, 5),
        given(np.arange(-20, 20).reshape(1, 2, 4, 5) / 10, "float32"),
    ),
    case(
        "grid-sample-3d",
        grid_sample(["bilinear", "nearest"], "NCDHW", False),
        floats(1, 2, 2, 3, 4),
        floats(1, 3, 2, 1, 3, low=-1.3, high=1.3),
    ),
    case("dilation", lambda x, w: image.dilation2d(x, w, (1, 2), (1, 0, 0, 2), (2, 1)), IMAGE, floats(2, 2, 2)),
    case(
        "dilation-channels-last",
        lambda x, w: image.dilation2d(x, w, data_layout="NHWC", kernel_layout="HWI"),
        floats(1, 3, 3, 2),
        floats(2, 2, 2),
    ),
    case("layouts", transforms("NCHW", "NHWC", "NCHW2c", "N4cHWC", "NCHW2h2c"), ints(1, 6, 2, 2, dtype="int16")),
    case("blocked-layouts", transforms("OIHW2i2o", "HWIO", "OIHW2i4o2i"), ints(2, 2, 1, 2, 2, 2, dtype="int8")),
    rejected("layout-letters", transforms("NCHW", "NCDW"), IMAGE, mentions=["NCDW", "NCHW"]),
    rejected("layout-block", transforms("NC3c", "NC"), floats(1, 2, 4), mentions=["extent 3", "(1, 2, 4)"]),
    case(
        "depth-to-space",
        lambda x: [nn.depth_to_space(x, 2, layout, mode) for layout in ("NCHW", "NHWC") for mode in ("DCR", "CRD")],
        ints(1, 8, 1, 8, low=-99, high=99, dtype="int8"),
    ),
    rejected(
        "depth-to-space-depth",
        lambda x: nn.depth_to_space(x, 2),
        IMAGE,
        mentions=["multiple of 4", "(1, 2, 3, 4)"],
        tvm_refuses=False,
    ),
    case(
        "space-to-depth",
        lambda x: [nn.space_to_depth(x, 2, layout) for layout in ("NCHW", "NHWC")],
        ints(1, 2, 4, 2, low=-99, high=99),
    ),
    case("yolo-reorg", lambda x: relay.vision.yolo_reorg(x, 2), ints(1, 8, 2, 4, low=-99, high=99, dtype="int8")),
    case("space-to-batch", lambda x: nn.space_to_batch_nd(x, [2, 3], [[1, 0], [0, 2]], 7), floats(2, 3, 4, 1)),
    case("batch-to-space", lambda x: nn.batch_to_space_nd(x, [2, 3], [[1, 0], [0, 2]]), floats(12, 2, 1, 2)),
    rejected(
        "batch-to-space-crops",
        lambda x: nn.batch_to_space_nd(x, [2], [[2, 1]]),
        floats(2, 1),
        mentions=["crop 3", "extent of 2"],
    ),
]
