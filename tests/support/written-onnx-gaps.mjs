// The recorded cases that cannot agree when they are written as ONNX and run on onnxruntime, by what is said instead.
// Cases of operators that cannot be written at all are not listed.

const REFUSED = {
  "vision.roi_align with": ["detection/roi-align", "detection/roi-align-whole-bins"],
  "reinterpret to or from floats": ["elementwise/reinterpret", "bits read as another type"],
  "with nearest neighbours reflected": [
    "images/grid-sample-centres",
    "images/grid-sample-ties",
    "images/grid-sample-3d",
  ],
  "with a running mean": ["indexing/scatter-elements"],
  "with blocks on an open axis": ["pools_and_norms/pool2d-trailing-axis-unsized"],
  "on values whose rank or length depends on the run": [
    "branches of different ranks",
    "squeeze if the extent is 1, as PyTorch writes it",
    "a branch that fits only some shapes",
    "a sequence appended to",
    "a sequence reversed",
  ],
  "with a result whose rank or length is not known": [
    "a function mapped over a sequence",
    "a sequence filled in a loop",
    "a sequence split by size",
    "a sequence whose elements are replaced",
    "one sequence popped onto another, reversed",
    "a sequence mapped",
    "a squeeze of open rank",
    "reductions with axes given in the run",
  ],
  "with a setting that is computed in the run": [
    "fourier transforms with the axis as an input",
    "running products",
    "a sequence of unequal tensors, and optional values",
  ],
  "from half a spectrum": ["a real signal from half of its spectrum"],
  "with tf_half_pixel_for_nn": ["resize 11 with empty inputs"],
  "with a quantised state": [
    "a dynamically quantised LSTM",
    "a dynamically quantised LSTM whose pairs of products exceed 16 bits",
  ],
  "with coordinates in pixels": ["deformable convolution"],
  "needs the dtype and rank of its input": ["an input without a shape"],
};

const NOT_RUN_BY_ONNXRUNTIME = {
  "Could not find an implementation": ["elementwise/unary-float64", "reductions/uint64"],
  "divide result unrepresentable": ["elementwise/lowest-by-minus-one"],
};

/** See "What is left to the engine" in docs/writing-onnx.md. */
const LEFT_TO_THE_ENGINE = {
  "is 1, but should be NaN": ["pools_and_norms/pool1d-nan"],
  "is -3.4028234663852886e+38, but should be -Infinity": ["max pools of minus infinity"],
  "is 0.0360107421875, but should be 0.036041259765625": ["reductions/float16"],
};

const WITH_OPEN_SHAPES = {
  "with blocks on an open axis": [
    "images/whole-factor",
    "pools_and_norms/pool2d-blocked",
    "pools_and_norms/pool2d-blocked-batch",
    "pools_and_norms/pool1d-trailing-axis",
    "pools_and_norms/pool2d-trailing-axes",
    "pools_and_norms/pool2d-trailing-axis-nhwc",
    "pools_and_norms/pool3d-trailing-axis",
    "pools_and_norms/adaptive-trailing-axis",
    "pools_and_norms/global-trailing-axis",
  ],
  "in this mode on open axes": ["images/region", "images/volume", "images/volume-region"],
  "with an open kernel": ["images/dilation", "images/dilation-channels-last"],
  "to an open shape": ["reductions/collapse"],
  "along an open axis": ["reductions/scan-flat", "reductions/scan-exclusive"],
  // The tensors turn out to be empty.
  "failed to call OrtRun": ["movement/reshape-empty", "reductions/empty"],
};

export function gapOf(name, route) {
  const lists = [REFUSED, NOT_RUN_BY_ONNXRUNTIME, LEFT_TO_THE_ENGINE, route === "open-shapes" ? WITH_OPEN_SHAPES : {}];
  return lists.flatMap(Object.entries).find(([, names]) => names.includes(name))?.[0];
}
