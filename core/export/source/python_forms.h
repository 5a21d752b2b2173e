// The table of the operators whose function in TVM 0.19's Python is not simply `relay.NAME(operands, attribute=value)`.
#pragma once

#include <string_view>

namespace relayscope::source {

/// A line is `OPERATORS | FORM | DEFAULTS`.
///
/// In the form, `$0` is an operand and `$*` all of them; `{axis}` is an attribute, and `{*}` those not named elsewhere,
/// as keywords, unless they have Python's default. `@` is `relay.NAME`, and an empty form is `@($*{*})`. A form that
/// starts with `!` stands for a bare `relay.Call`, with the class of its attributes if it has any.
///
/// The form of an `onnx.` operator stands in for it only where it names every operand, and every attribute that is set.
///
/// The defaults are those of Python that are not the operator's. `!` is for an argument that has none.
inline constexpr std::string_view kPythonForms = R"(
annotation.bitpack_end annotation.bitpack_start dyn.sparse_to_dense fast_erf fast_exp fast_tanh sparse_fill_empty_rows | ! |
annotation.cast_hint | !CastHintAttrs |
arange | @($*, dtype={dtype}) |
argsort shape_of ndarray_size | | dtype="int32"
broadcast_to | @($0, {shape}) |
collapse_sum_to | @($*) |
concatenate stack | @($0.fields{*}) | axis=!
adv_index einsum | @($0.fields{*}) |
meshgrid | @($0.fields{*}).astuple() |
contrib_reverse_reshape | relay.reverse_reshape($0, {newshape}) |
cumprod cumsum | | exclusive=None
debug | relay.op.op.debug($0) |
device_copy | @($0, "cpu", "cpu") |
on_device | relay.annotation.on_device($0, "cpu", {constrain_result}, {constrain_body}) |
dft sparse_reshape split nn.batch_norm | @($*{*}).astuple() |
dyn.broadcast_to dyn.full dyn.ones dyn.zeros | !InitOpAttrs |
dyn.expand_dims | !DynExpandDimsAttrs |
dyn.image.resize2d | !Resize2DAttrs |
dyn.nn.pad | !PadAttrs |
dyn.nn.upsampling | relay.nn.upsampling($*, {layout}, {method}, {align_corners}) |
dyn.nn.upsampling3d | relay.nn.upsampling3d($*, {layout}, {method}, {coordinate_transformation_mode}) |
dyn.one_hot | !OneHotAttrs |
dyn.reshape | !ReshapeAttrs |
dyn.squeeze | !SqueezeAttrs |
dyn.strided_slice | !StridedSliceAttrs |
dyn.tile | !TileAttrs |
dyn.topk | !TopkAttrs |
fixed_point_multiply_per_axis | !FixedPointMultiplyPerAxisAttrs |
gather | @($0, {axis}, $1) |
image.crop_and_resize | | crop_size=! layout=!
image.resize1d image.resize2d image.resize3d | | size=! rounding_method=""
matrix_set_diag | relay.op._make.matrix_set_diag($*, {k1}, {k2}, {super_diag_right_align}, {sub_diag_right_align}) |
nn.avg_pool2d_grad | !AvgPool2DAttrs |
nn.max_pool2d_grad | !MaxPool2DAttrs |
nn.batch_matmul | | transpose_b=True
nn.batch_to_space_nd nn.space_to_batch_nd | | block_shape=!
nn.contrib_conv2d_NCHWc | relay.nn.contrib_conv2d_nchwc($*{*}) | data_layout="NCHW8c"
nn.contrib_depthwise_conv2d_NCHWc | relay.nn.contrib_depthwise_conv2d_nchwc($*{*}) | data_layout="NCHW8c"
nn.conv2d_backward_weight | @($*, grad_layout={data_layout}, data_layout={kernel_layout}, kernel_layout={out_layout}{*}) |
nn.correlation | | kernel_size=! max_displacement=! stride1=! stride2=! padding=! is_multiply=! layout=!
nn.depth_to_space | | block_size=!
nn.space_to_depth | @($0, {block_size}, {layout}) |
nn.dilate | | strides=!
nn.dropout | relay.nn.dropout_raw($*{*}) |
nn.fifo_buffer repeat reverse | | axis=!
nn.group_norm | | num_groups=!
nn.leaky_relu | | alpha=0.01
nn.lrn | | alpha=1e-05
nn.pad | @($0, {pad_width}, $1{*}) |
nn.sparse_add | relay.op.nn._make.sparse_add($*) |
nn.sparse_dense | relay.op.nn._make.sparse_dense($*, {sparse_lhs}) |
nn.sparse_transpose | relay.op.nn._make.sparse_transpose($*) |
one_hot | | depth=! axis=! dtype=!
ones zeros | @({shape}, {dtype}) |
onnx.argmax | relay.cast(relay.argmax($0, {axis}, {keepdims}, False, {select_last_index}), "int64") |
onnx.argmin | relay.cast(relay.argmin($0, {axis}, {keepdims}, False, {select_last_index}), "int64") |
onnx.avg_pool | getattr(relay.nn, "avg_pool%dd" % len({pool_size}))($0, {pool_size}, {strides}, {dilation}, {padding}, count_include_pad={count_include_pad}) |
onnx.clip | (relay.minimum if {upper} else relay.maximum)($0, $1) |
onnx.indices | relay.floor_mod(relay.cast($0, "int64"), relay.take(relay.shape_of($1, "int64"), relay.const({axis}), mode="wrap")) |
onnx.max_pool_values | getattr(relay.nn, "max_pool%dd" % len({pool_size}))($0, {pool_size}, {strides}, {dilation}, {padding}, ceil_mode={ceil_mode}) |
onnx.reduce_max | relay.max($0, {axis} or None, {keepdims}) |
onnx.reduce_mean | relay.mean($0, {axis} or None, {keepdims}) |
onnx.reduce_min | relay.min($0, {axis} or None, {keepdims}) |
onnx.reduce_prod | relay.prod($0, {axis} or None, {keepdims}) |
onnx.reduce_sum | relay.sum($0, {axis} or None, {keepdims}) |
qnn.avg_pool2d | | strides=! padding=! dilation=! count_include_pad=True layout="NHWC"
qnn.batch_matmul | !BatchMatmulAttrs |
qnn.concatenate | relay.qnn.op._make.concatenate($*, {axis}) |
qnn.contrib_dense_pack | @($*, kernel_layout={weight_layout}{*}) | out_dtype="int32"
qnn.conv2d | | kernel_size=! channels=! out_dtype="int32"
qnn.conv2d_transpose | | out_dtype="int32"
qnn.dense | | units=! out_dtype="int32"
qnn.leaky_relu | @($0, {alpha}, $1, $2, $3, $4) |
qnn.requantize | | out_dtype="int8"
qnn.simulated_dequantize | relay.qnn.op._make.simulated_dequantize($*, {axis}) |
qnn.simulated_quantize | relay.qnn.op._make.simulated_quantize($*, {axis}) |
random.multinomial | | num_samples=!
random.normal random.uniform | @($0, {out_shape}, {out_dtype}, $1, $2) |
random.threefry_generate | @($0, {out_shape}) |
relay.op.annotation.simulated_quantize | relay.quantize._quantize.simulated_quantize($*, {kind}, {sign}, {rounding}) |
sort | @($0, {axis}, {is_ascend}) |
sparse_to_dense | @($0, {output_shape}, $1, $2) |
stft | @($0, window=$1{*}) | n_fft=! hop_length=None win_length=None
topk | relay.op._make.topk($0, {k}, {axis}, {ret_type}, {is_ascend}, {dtype}) |
unique | @($0, is_sorted={sorted}{*}).astuple() |
variance | @($0, with_mean=$1{*}) |
vision.all_class_non_max_suppression | relay.op.vision._make.all_class_non_max_suppression($*, {output_format}) |
vision.get_valid_counts | @($*, {id_index}, {score_index}).astuple() |
vision.multibox_transform_loc vision.regular_non_max_suppression | @($*{*}).astuple() |
vision.non_max_suppression | !NonMaximumSuppressionAttrs |
vision.proposal | | scales=! ratios=! feature_stride=! threshold=! rpn_pre_nms_top_n=! rpn_post_nms_top_n=! rpn_min_size=! iou_loss=!
vision.yolo_reorg | | stride=!
vm.reshape_tensor | relay.op.vm.reshape_tensor($*, {newshape}) |
vm.shape_of | relay.op.vm.shape_of($0) |
)";

}  // namespace relayscope::source
