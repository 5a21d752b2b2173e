"""ONNX's own operators at the edges: infinities, ties, windows that do not fit, and the oldest and newest forms."""

from math import inf, nan

import numpy as np
from case import Case

EXTREMES = [inf, -inf, nan, 1.0]
NEAREST_MODES = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
TRANSFORMS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
# Lengths before and after, at which some coordinate is a tie that float32 misses.
TIED_LENGTHS = [(20, 6), (14, 3), (2, 41), (7, 42), (14, 34), (26, 22), (6, 14)]


def resize_ties(transform: str) -> Case:
    nodes = [
        f'{mode} = Resize<coordinate_transformation_mode="{transform}", nearest_mode="{mode}">(x, "", "", size)'
        for mode in NEAREST_MODES
    ]
    return Case(
        f"resize ties, {transform}",
        19,
        f"(float[n] x, int64[1] size) => ({', '.join(NEAREST_MODES)}) {{ {' '.join(nodes)} }}",
        [{"x": np.arange(before), "size": [after]} for before, after in TIED_LENGTHS],
        tolerance=0,
    )


def large_windows(opset: int, shape: str, runs: list[dict[str, int]]) -> Case:
    return Case(
        f"windows larger than {shape} in opset {opset}",
        opset,
        f"""(float[{shape}] x) => (a, b, c, d, e, f, g) {{
        a = MaxPool<kernel_shape=[2,3], strides=[2,2]>(x)
        b, c = MaxPool<kernel_shape=[2,3], strides=[2,2]>(x)
        d = AveragePool<kernel_shape=[2,3], strides=[2,2]>(x)
        e = AveragePool<kernel_shape=[2,5], strides=[2,3], pads=[0,1,0,1], count_include_pad=1>(x)
        f = LpPool<kernel_shape=[2,3], strides=[2,2]>(x)
        positive = Relu(x)
        g = MaxPool<kernel_shape=[3,3], strides=[3,3]>(positive) }}""",
        runs,
    )


def scatter_means(dtype: str) -> Case:
    return Case(
        f"scatters by the mean of {dtype}",
        29,
        f"""({dtype}[n,3] x, {dtype}[3,3] updates) => (a, b) <
        int64[3,3] places = {{0,1,-2, 0,1,1, 1,-1,0}}, int32[3,1] rows = {{1,-1,1}}> {{
        a = ScatterElements<reduction="mean">(x, places, updates)
        b = ScatterND<reduction="mean">(x, rows, updates) }}""",
        [{"n": 2}, {"n": 4}],
        by_reference=True,
    )


CASES = [
    *(
        Case(
            f"clip's default bounds for {dtype}",
            13,
            f"""({dtype}[4] x, {dtype} given, {dtype} fixed) => (a, b, c, d, e) {{
            a = Clip(x)  b = Clip(x, fixed)  c = Clip(x, "", fixed)  d = Clip(x, given)  e = Clip(x, "", given) }}""",
            [{"x": EXTREMES}],
            weights="fixed",
            tolerance=0,
        )
        for dtype in ["float16", "float", "double"]
    ),
    Case("clip 6 with crossed bounds", 6, "(float[4] x) => (y) { y = Clip<min=2.0, max=1.0>(x) }", by_reference=True),
    *map(resize_ties, TRANSFORMS),
    *(large_windows(opset, "1,2,1,2", [{}]) for opset in [11, 19]),
    *(large_windows(opset, "1,2,h,w", [{"h": 1, "w": 6}, {"h": 5, "w": 2}, {"h": 6, "w": 7}]) for opset in [11, 19]),
    Case(
        "max pools of minus infinity",
        22,
        """(float[1,5,4,4] x) => (a, b, c) {
        a = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)
        b = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1], strides=[2,2]>(x)
        c = GlobalMaxPool(x) }""",
        [{"x": np.where(np.arange(80).reshape(1, 5, 4, 4) % 23 == 0, 2.0, -inf)}],
        by_reference=True,
    ),
    Case(
        "unpooling to a stated shape",
        17,
        """(float[2,2,h,w] x) => (y) {
        pooled, places = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)
        shape = Shape(x)
        y = MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(pooled, places, shape) }""",
        [{"h": 5, "w": 5}, {"h": 4, "w": 7}],
    ),
    Case(
        "floored remainders of floats",
        28,
        "(float[9,1] x, float[7] y) => (z) { z = Mod(x, y) }",
        [{"x": np.c_[[0, 1, -1, 3, -7.5, 1e10, -1e30, inf, nan]], "y": [0.1, -0.3, 2, 0, inf, -inf, nan]}],
        tolerance=0,
        by_reference=True,
    ),
    *map(scatter_means, ["float", "int8"]),
    Case(
        "mean and variance normalisation from 29",
        29,
        """(float[2,3,2,2] x) => (a, b) {
        a = MeanVarianceNormalization<epsilon=0.5>(x)  b = MeanVarianceNormalization<axes: ints = []>(x) }""",
        [{}, {"x": np.full((2, 3, 2, 2), 1024)}],
        by_reference=True,
    ),
    Case(
        "a constant row normalises to its shift",
        29,
        """(float[2,4,3,7] x, float[4,3,7] scale, float[4,3,7] shift) => (a, b) {
        a = MeanVarianceNormalization<axes: ints = []>(x)  b = LayerNormalization<axis=1>(x, scale, shift) }""",
        # The reference sums in float32, which is exact for this value.
        [{"x": np.full((2, 4, 3, 7), 12345)}],
        tolerance=0,
        by_reference=True,
    ),
    Case("hardmax of an empty axis", 13, "(float[4,0] x) => (y) { y = Hardmax(x) }"),
    Case(
        "the statistics of a float16 skip normalisation",
        17,
        """(float16[1,2,8] x, float16[1,2,8] skip, float16[8] scale) => (y, mean, inverse, sum) {
        y, mean, inverse, sum = com.microsoft.SkipLayerNormalization(x, skip, scale) }""",
        tolerance=2e-3,
    ),
    Case(
        "a quantised average counts its overhang",
        17,
        """(uint8[1,2,5,5] x) => (y) <float scale = {0.5}, uint8 zero = {10}> {
        y = com.microsoft.QLinearAveragePool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1, count_include_pad=1>(
            x, scale, zero, scale, zero) }""",
        slack=1,
    ),
    Case(
        "experimental operators",
        8,
        """(float[2,3,h,w] x) => (a, b, c, d, e, f, g, i, j, k) <int64[2] starts = {1,-3}, int64[2] ends = {9,-1}> {
        a = ImageScaler<scale=0.5, bias=[1.0,2.0,3.0]>(x)
        b = Affine<alpha=2.0, beta=-1.0>(x)
        c = Crop<border=[1,2,0,1]>(x)
        d = Crop<border=[2,1,0,0], scale=[2,3]>(x)
        e = Scale<scale=3.0>(x)
        f = ScaledTanh<alpha=2.0, beta=0.5>(x)
        g = ParametricSoftplus<alpha=2.0, beta=0.5>(x)
        i = DynamicSlice(x, starts, ends)
        j = MeanVarianceNormalization<across_channels=1>(x)
        k = MeanVarianceNormalization<normalize_variance=0>(x) }""",
        [{"h": 4, "w": 5}],
    ),
]
