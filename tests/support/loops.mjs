// A run with `kernels: "loops"` gives way to the plain kernels without a word, and their values are right too. This
// tells when it did so for an operator that docs/lowering.md says is lowered.
import assert from "node:assert/strict";

/** Kept apart from the core's own table, so that a row that is lost there is noticed. */
export const LOWERED = new Set(
  `nn.conv1d nn.conv2d nn.conv3d nn.conv1d_transpose nn.conv2d_transpose nn.conv3d_transpose nn.contrib_conv2d_NCHWc
  nn.contrib_depthwise_conv2d_NCHWc nn.dense nn.matmul nn.batch_matmul nn.contrib_dense_pack

  nn.max_pool1d nn.max_pool2d nn.max_pool3d nn.avg_pool1d nn.avg_pool2d nn.avg_pool3d nn.adaptive_max_pool1d
  nn.adaptive_max_pool2d nn.adaptive_max_pool3d nn.adaptive_avg_pool1d nn.adaptive_avg_pool2d nn.adaptive_avg_pool3d
  nn.global_max_pool2d nn.global_avg_pool2d onnx.max_pool onnx.max_pool_values onnx.avg_pool onnx.lp_pool

  nn.softmax nn.fast_softmax nn.log_softmax nn.batch_norm nn.layer_norm nn.instance_norm nn.group_norm nn.lrn
  nn.l2_normalize

  sum prod mean max min all any argmax argmin variance onnx.reduce_sum onnx.reduce_prod onnx.reduce_mean
  onnx.reduce_max onnx.reduce_min onnx.argmax onnx.argmin collapse_sum_like collapse_sum_to

  acos acosh asin asinh atan atanh cos cosh erf exp fast_erf fast_exp fast_tanh log log10 log2 rsqrt sigmoid sin sinh
  sqrt tan tanh ceil floor round trunc abs sign negative logical_not bitwise_not isnan isinf isfinite onnx.round
  onnx.softplus onnx.expm1 onnx.log1p add subtract multiply divide trunc_divide floor_divide mod trunc_mod floor_mod
  power maximum minimum equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor
  bitwise_and bitwise_or bitwise_xor left_shift right_shift where nn.relu nn.bias_add nn.leaky_relu nn.prelu clip cast
  cast_like copy annotation.stop_fusion annotation.cast_hint annotation.checkpoint annotation.compiler_begin
  annotation.compiler_end on_device device_copy nn.dropout zeros ones full zeros_like ones_like full_like dyn.zeros
  dyn.ones dyn.full

  reshape contrib_reverse_reshape dyn.reshape vm.reshape_tensor reshape_like nn.batch_flatten squeeze dyn.squeeze
  expand_dims dyn.expand_dims onnx.unsqueeze onnx.fold_batch onnx.unfold_batch transpose strided_slice
  dyn.strided_slice slice_like split onnx.slice onnx.split reverse tile dyn.tile repeat concatenate stack broadcast_to
  broadcast_to_like dyn.broadcast_to onnx.expand layout_transform nn.depth_to_space nn.space_to_depth nn.pad dyn.nn.pad
  nn.mirror_pad onnx.pad nn.dilate nn.space_to_batch_nd nn.batch_to_space_nd`.split(/\s+/),
);

const READ_ONLY_TYPES = new Set(["shape_of", "vm.shape_of", "ndarray_size", "zeros_like", "ones_like"]);
const MOST_PLANNED_ELEMENTS = 64;
const MOST_TENSOR_ELEMENTS = 2 ** 30;

/** Whether the operator is lowered, and the call is none of the forms that docs/lowering.md leaves out. */
function hasLowering({ op, attributes }) {
  const isPaddedBeyondLimit = [attributes.padding].flat().some((amount) => amount > MOST_TENSOR_ELEMENTS);
  return LOWERED.has(op) && !attributes.column_major && !isPaddedBeyondLimit;
}

/** The small values that follow from shapes alone. Planning computes them, so no kernel runs. */
function plannedNodes(nodes, trace) {
  const constant = new Set();
  const planned = new Set();
  for (const { name, op, inputs, dtype } of nodes) {
    if (inputs.every((input) => constant.has(input))) {
      constant.add(name);
    } else if (READ_ONLY_TYPES.has(op) || inputs.every((input) => planned.has(input) || constant.has(input))) {
      if (dtype === null || trace.get(name).data.length <= MOST_PLANNED_ELEMENTS) planned.add(name);
    }
  }
  return planned;
}

/**
 * Asserts that each of main's calls ran as loops if its operator is lowered, and only then, and that a fused function
 * of such operators did too. Gives the number that did.
 */
export function assertLoopsRan(model, trace) {
  const kernels = new Map(trace.timings.map(({ name, kernel }) => [name, kernel]));
  const executed = new Set(trace.executed);
  const nodes = model.nodes.filter(({ name, parent }) => parent === null && executed.has(name));
  const planned = plannedNodes(nodes, trace);
  const fused = new Set(nodes.some(({ op }) => op === "call") ? model.lower().flatMap(({ callers }) => callers) : []);
  let count = 0;
  for (const node of nodes) {
    const { name, op, inputs } = node;
    if (!kernels.has(name) || planned.has(name) || (["call", "if", "match"].includes(op) && !fused.has(name))) continue;
    const parts = fused.has(name) ? model.nodes.filter(({ parent }) => parent === inputs[0]) : [node];
    const calls = parts.filter((part) => part.op !== "tuple" && part.op !== "field");
    const operators = calls.map((call) => call.op).join(", ");
    const kernel = kernels.get(name);
    if (calls.every(hasLowering)) {
      assert.equal(kernel, "loops", `${operators} at ${name} has a lowering, but ran the ${kernel} kernel`);
      count += 1;
    } else {
      assert.notEqual(kernel, "loops", `${operators} ran as loops, so add it to the list in tests/support/loops.mjs`);
    }
  }
  return count;
}
