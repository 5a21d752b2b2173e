"""Anchors, regions of interest and non-maximum suppression."""

import numpy as np
from cases import Build, Input, case, floats, given, rejected
from tvm import relay
from tvm.relay import vision

REGIONS = given([[1, 0.5, 1, 7, 6.5], [0, -5, 3, 4, 11], [0, 3, 3, 2, 2]], "float32")
ANCHORS = 12


def corners(generator: np.random.Generator, *shape: int) -> np.ndarray:
    """Boxes close enough together that many overlap."""
    return np.concatenate([generator.uniform(0, 0.4, (*shape, 2)), generator.uniform(0.6, 1, (*shape, 2))], -1)


def detections(generator: np.random.Generator) -> np.ndarray:
    classes, scores = generator.integers(-1, 2, (2, ANCHORS, 1)), generator.uniform(-0.2, 1, (2, ANCHORS, 1))
    return np.concatenate([classes, scores, corners(generator, 2, ANCHORS)], -1).astype("float32")


DETECTIONS = Input(detections)
BOXES = Input(lambda generator: corners(generator, 2, 6).astype("float32"))


def suppress(*variants: dict[str, object], least: float = 0.1) -> Build:
    def build(x: relay.Expr) -> list[relay.Expr]:
        counts, boxes, indices = vision.get_valid_counts(x, least)
        return [vision.non_max_suppression(boxes, counts, indices, **attributes) for attributes in variants]

    return build


def first_rows(rows: relay.Expr, count: relay.Expr) -> relay.Expr:
    """The part of a result that TVM defines."""
    return relay.take(rows, relay.arange(relay.const(0), relay.cast(relay.sum(count), "int32"), dtype="int32"), 0)


def all_classes(boxes: relay.Expr, scores: relay.Expr) -> list[object]:
    indices, count = vision.all_class_non_max_suppression(boxes, scores, 2, 0.5, 0.3)
    return [
        first_rows(indices, count),
        count,
        vision.all_class_non_max_suppression(boxes, scores, -1, 0.4, 0.2, "tensorflow"),
    ]


def decode(**attributes: object) -> Build:
    def build(*operands: relay.Expr) -> list[relay.Expr]:
        rows, count = vision.multibox_transform_loc(*operands, threshold=0.5, **attributes)
        return [first_rows(relay.squeeze(rows, [0]), count), count]

    return build


def proposals(*operands: relay.Expr) -> list[relay.Expr]:
    return [vision.proposal(*operands, (1.0, 2.0), (0.5,), 8, 0.3, 8, 7, 4, additive) for additive in (False, True)]


SSD = floats(1, 3, 6, low=0, high=0.8), floats(1, 24), floats(1, 6, 4, low=0, high=1)

CASES = [
    case(
        "valid-counts", lambda x: [vision.get_valid_counts(x, 0.3), vision.get_valid_counts(x, 0.7, -1, 4)], DETECTIONS
    ),
    rejected(
        "valid-counts-field",
        lambda x: vision.get_valid_counts(x, 0.3, 0, 6),
        DETECTIONS,
        mentions=["score_index is 6", "6 fields"],
        tvm_refuses=False,
    ),
    case(
        "suppression-indices",
        suppress({}, {"force_suppress": True, "top_k": 3}, {"max_output_size": 2}, {"iou_threshold": 0.0}),
        DETECTIONS,
    ),
    case(
        "suppression-boxes",
        suppress(
            {"return_indices": False, "id_index": -1}, {"return_indices": False, "invalid_to_bottom": True}, least=-1
        ),
        DETECTIONS,
    ),
    rejected(
        "suppression-count",
        lambda x, counts: vision.non_max_suppression(x, counts, counts, return_indices=False),
        DETECTIONS,
        given([1, 13]),
        mentions=["13 valid boxes of 12"],
        tvm_refuses=False,
    ),
    case("all-classes", all_classes, BOXES, floats(2, 3, 6, low=0, high=1)),
    rejected(
        "all-classes-shapes",
        all_classes,
        BOXES,
        floats(2, 3, 5),
        mentions=["(2, 5, 4)", "(2, 6, 4)"],
        tvm_refuses=False,
    ),
    case(
        "regular",
        lambda *x: [vision.regular_non_max_suppression(*x, 2, most, 2, 0.5, 0.4) for most in (3, 5)],
        BOXES,
        floats(2, 6, 3, low=0, high=1),
    ),
    case(
        "anchors",
        lambda x: [
            vision.multibox_prior(x),
            vision.multibox_prior(x, (0.3, 0.9), (1.0, 2.0), (0.4, 0.3), (0.2, 0.6), True),
        ],
        floats(1, 1, 2, 3),
    ),
    case("decode", decode(), *SSD),
    case("decode-with-background", decode(clip=False, keep_background=True, variances=(0.2, 0.1, 0.3, 0.4)), *SSD),
    case(
        "proposal",
        proposals,
        floats(1, 4, 2, 3, low=0, high=1),
        floats(1, 8, 2, 3, low=-1, high=1),
        given([[16, 20, 1.5]], "float32"),
    ),
    case(
        "roi-align",
        lambda *x: [
            vision.roi_align(*x, (2, 3), 0.5, ratio, "NHWC", mode) for ratio in (-1, 2) for mode in ("avg", "max")
        ],
        floats(2, 4, 5, 2),
        REGIONS,
    ),
    case("roi-align-channels-first", lambda *x: vision.roi_align(*x, (2, 2), 0.5), floats(2, 2, 4, 5), REGIONS),
    case(
        "roi-align-whole-bins",
        lambda *x: vision.roi_align(*x, (7, 1), 1, layout="NHWC"),
        floats(1, 22, 2, 1),
        given([[0, 0, 0, 1, 21]], "float32"),
    ),
    case("roi-pool", lambda *x: vision.roi_pool(*x, (2, 3), 0.5), floats(2, 2, 4, 5), REGIONS),
    rejected(
        "roi-of-no-image",
        lambda *x: vision.roi_pool(*x, (1, 1), 1),
        floats(1, 1, 2, 2),
        REGIONS,
        mentions=["image 1", "batch has 1"],
        tvm_refuses=False,
    ),
]
