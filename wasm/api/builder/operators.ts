// Generated from the registry by: node tools/bootstrap.mjs declare-operators

import type { DType } from "../types.js";
import type { CallExpr, Operand } from "./expr.js";
import type { Attribute } from "./types.js";

type Int = number | bigint;
/** A lone item is a list of one. */
type List<T> = T | readonly (T | null)[];
/** `null` is Relay's `None`. */
type Attrs<T> = { readonly [K in keyof T]: T[K] | null };

/** An attribute that is left out means what it means in Relay text. */
// biome-ignore format: a line an operator
export interface Operators {
  abs(data: Operand): CallExpr;
  acos(data: Operand): CallExpr;
  acosh(data: Operand): CallExpr;
  add(a: Operand, b: Operand): CallExpr;
  /** In TVM's Python it is `relay.adv_index(a.fields)`. */
  adv_index(tensors: Operand): CallExpr;
  /** By default `axis=None`, `keepdims=False`, `exclude=False`. */
  all(data: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; exclude?: boolean }>): CallExpr;
  annotation: {
    bitpack_end(data: Operand): CallExpr;
    bitpack_start(data: Operand): CallExpr;
    cast_hint(data: Operand, attrs: Attrs<{ dtype: DType | "" }>): CallExpr;
    checkpoint(data: Operand): CallExpr;
    compiler_begin(data: Operand, attrs: Attrs<{ compiler: string }>): CallExpr;
    compiler_end(data: Operand, attrs: Attrs<{ compiler: string }>): CallExpr;
    stop_fusion(data: Operand): CallExpr;
  };
  /** By default `axis=None`, `keepdims=False`, `exclude=False`. */
  any(data: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; exclude?: boolean }>): CallExpr;
  /** In TVM's Python it is `relay.arange(a, b, c, dtype=dtype)`. */
  arange(start: Operand, stop: Operand, step: Operand, attrs: Attrs<{ start?: Attribute; stop?: Attribute; step?: Attribute; dtype: DType | "" }>): CallExpr;
  /** By default `axis=None`, `keepdims=False`, `select_last_index=False`, `exclude=False`. */
  argmax(data: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; select_last_index?: boolean; exclude?: boolean }>): CallExpr;
  /** By default `axis=None`, `keepdims=False`, `select_last_index=False`, `exclude=False`. */
  argmin(data: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; select_last_index?: boolean; exclude?: boolean }>): CallExpr;
  /** By default `axis=-1`, `is_ascend=True`, `dtype=""`. TVM's Python defaults to `dtype="int32"` instead. */
  argsort(data: Operand, attrs?: Attrs<{ axis?: Int; is_ascend?: boolean; dtype?: DType | "" }>): CallExpr;
  argwhere(data: Operand): CallExpr;
  asin(data: Operand): CallExpr;
  asinh(data: Operand): CallExpr;
  atan(data: Operand): CallExpr;
  atanh(data: Operand): CallExpr;
  bitwise_and(a: Operand, b: Operand): CallExpr;
  bitwise_not(data: Operand): CallExpr;
  bitwise_or(a: Operand, b: Operand): CallExpr;
  bitwise_xor(a: Operand, b: Operand): CallExpr;
  /** By default `dtype=""`. In TVM's Python it is `relay.broadcast_to(a, shape)`. */
  broadcast_to(data: Operand, attrs: Attrs<{ shape: List<Int>; dtype?: DType | "" }>): CallExpr;
  broadcast_to_like(data: Operand, like: Operand): CallExpr;
  cast(data: Operand, attrs: Attrs<{ dtype: DType | "" }>): CallExpr;
  cast_like(data: Operand, like: Operand): CallExpr;
  ceil(data: Operand): CallExpr;
  clip(data: Operand, attrs: Attrs<{ a_min: number; a_max: number }>): CallExpr;
  collapse_sum_like(data: Operand, like: Operand): CallExpr;
  /** By default `dtype=""`. In TVM's Python it is `relay.collapse_sum_to(a, b)`. */
  collapse_sum_to(a: Operand, b: Operand, attrs: Attrs<{ shape: List<Int>; dtype?: DType | "" }>): CallExpr;
  /** By default `axis=0`. In TVM's Python it is `relay.concatenate(a.fields, ...)`. */
  concatenate(tensors: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
  /** By default `allowzero=False`. In TVM's Python it is `relay.reverse_reshape(a, newshape)`. */
  contrib_reverse_reshape(data: Operand, attrs: Attrs<{ newshape: List<Int>; allowzero?: boolean }>): CallExpr;
  copy(data: Operand): CallExpr;
  cos(data: Operand): CallExpr;
  cosh(data: Operand): CallExpr;
  /** By default `axis=None`, `dtype=""`, `exclusive=False`. TVM's Python defaults to `exclusive=None` instead. */
  cumprod(data: Operand, attrs?: Attrs<{ axis?: Int; dtype?: DType | ""; exclusive?: boolean }>): CallExpr;
  /** By default `axis=None`, `dtype=""`, `exclusive=False`. TVM's Python defaults to `exclusive=None` instead. */
  cumsum(data: Operand, attrs?: Attrs<{ axis?: Int; dtype?: DType | ""; exclusive?: boolean }>): CallExpr;
  /** In TVM's Python it is `relay.op.op.debug(a)`. */
  debug(data: Operand, attrs?: Attrs<{ debug_func?: Attribute }>): CallExpr;
  /** In TVM's Python it is `relay.device_copy(a, "cpu", "cpu")`. */
  device_copy(data: Operand, attrs?: Attrs<{ src_virtual_device?: Attribute; dst_virtual_device?: Attribute }>): CallExpr;
  /** By default `inverse=False`. In TVM's Python it is `relay.dft(a, b, ...).astuple()`. */
  dft(a: Operand, b: Operand, attrs?: Attrs<{ inverse?: boolean }>): CallExpr;
  divide(a: Operand, b: Operand): CallExpr;
  dyn: {
    /** By default `dtype=""`. */
    broadcast_to(a: Operand, b: Operand, attrs?: Attrs<{ shape?: List<Int>; dtype?: DType | "" }>): CallExpr;
    /** By default `num_newaxis=1`. */
    expand_dims(a: Operand, b: Operand, attrs?: Attrs<{ num_newaxis?: Int }>): CallExpr;
    /** By default `dtype=""`. */
    full(a: Operand, b: Operand, attrs?: Attrs<{ shape?: List<Int>; dtype?: DType | "" }>): CallExpr;
    image: {
      /** By default `size=None`, `roi=None`, `layout="NCHW"`, `method="linear"`, `coordinate_transformation_mode="half_pixel"`, `rounding_method="round"`, `cubic_alpha=-0.5f`, `cubic_exclude=0`, `extrapolation_value=0f`, `out_dtype=""`. */
      resize2d(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ size?: List<Int>; roi?: List<number>; layout?: string; method?: string; coordinate_transformation_mode?: string; rounding_method?: string; cubic_alpha?: number; cubic_exclude?: Int; extrapolation_value?: number; out_dtype?: DType | "" }>): CallExpr;
    };
    nn: {
      /** By default `pad_mode="constant"`. */
      pad(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ pad_width?: List<List<Int>>; pad_mode?: string }>): CallExpr;
      /** By default `layout="NCHW"`, `method="nearest_neighbor"`, `align_corners=False`. In TVM's Python it is `relay.nn.upsampling(a, b, c, layout, method, align_corners)`. */
      upsampling(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ scale_h?: number; scale_w?: number; layout?: string; method?: string; align_corners?: boolean }>): CallExpr;
      /** By default `layout="NCDHW"`, `method="nearest_neighbor"`, `coordinate_transformation_mode="half_pixel"`. In TVM's Python it is `relay.nn.upsampling3d(a, b, c, d, layout, method, coordinate_transformation_mode)`. */
      upsampling3d(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ scale_d?: number; scale_h?: number; scale_w?: number; layout?: string; method?: string; coordinate_transformation_mode?: string }>): CallExpr;
    };
    /** By default `depth=1`, `axis=-1`, `dtype=""`. */
    one_hot(indices: Operand, onValue: Operand, offValue: Operand, depth: Operand, attrs?: Attrs<{ depth?: Int; axis?: Int; dtype?: DType | "" }>): CallExpr;
    /** By default `dtype=""`. */
    ones(data: Operand, attrs?: Attrs<{ shape?: List<Int>; dtype?: DType | "" }>): CallExpr;
    /** By default `allowzero=False`. */
    reshape(a: Operand, b: Operand, attrs?: Attrs<{ newshape?: List<Int>; allowzero?: boolean }>): CallExpr;
    sparse_to_dense(a: Operand, b: Operand, c: Operand, d: Operand): CallExpr;
    /** By default `axis=None`. */
    squeeze(a: Operand, b: Operand, attrs?: Attrs<{ axis?: List<Int> }>): CallExpr;
    /** By default `slice_mode="end"`. */
    strided_slice(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ begin?: List<Int>; end?: List<Int>; strides?: List<Int>; slice_mode?: string; axes?: List<Int> }>): CallExpr;
    tile(a: Operand, b: Operand, attrs?: Attrs<{ reps?: List<Int> }>): CallExpr;
    /** By default `axis=-1`, `ret_type="both"`, `is_ascend=False`, `dtype=""`. */
    topk(a: Operand, b: Operand, attrs?: Attrs<{ k?: Int; axis?: Int; ret_type?: string; is_ascend?: boolean; dtype?: DType | "" }>): CallExpr;
    /** By default `dtype=""`. */
    zeros(data: Operand, attrs?: Attrs<{ shape?: List<Int>; dtype?: DType | "" }>): CallExpr;
  };
  /** In TVM's Python it is `relay.einsum(a.fields, ...)`. */
  einsum(tensors: Operand, attrs: Attrs<{ equation: string }>): CallExpr;
  equal(a: Operand, b: Operand): CallExpr;
  erf(data: Operand): CallExpr;
  exp(data: Operand): CallExpr;
  /** By default `num_newaxis=1`. */
  expand_dims(data: Operand, attrs: Attrs<{ axis: Int; num_newaxis?: Int }>): CallExpr;
  fast_erf(data: Operand): CallExpr;
  fast_exp(data: Operand): CallExpr;
  fast_tanh(data: Operand): CallExpr;
  fixed_point_multiply(data: Operand, attrs: Attrs<{ multiplier: Int; shift: Int }>): CallExpr;
  /** By default `is_lshift_required=False`, `is_rshift_required=False`. */
  fixed_point_multiply_per_axis(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ is_lshift_required?: boolean; is_rshift_required?: boolean; axes?: List<Int> }>): CallExpr;
  floor(data: Operand): CallExpr;
  floor_divide(a: Operand, b: Operand): CallExpr;
  floor_mod(a: Operand, b: Operand): CallExpr;
  /** By default `dtype=""`. */
  full(data: Operand, attrs: Attrs<{ shape: List<Int>; dtype?: DType | "" }>): CallExpr;
  full_like(data: Operand, fillValue: Operand): CallExpr;
  /** By default `axis=None`. In TVM's Python it is `relay.gather(a, axis, b)`. */
  gather(data: Operand, indices: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
  /** By default `batch_dims=0`, `index_rank=None`. */
  gather_nd(data: Operand, indices: Operand, attrs?: Attrs<{ batch_dims?: Int; index_rank?: Int }>): CallExpr;
  greater(a: Operand, b: Operand): CallExpr;
  greater_equal(a: Operand, b: Operand): CallExpr;
  image: {
    affine_grid(data: Operand, attrs: Attrs<{ target_shape: List<Int> }>): CallExpr;
    /** By default `crop_size=None`, `layout="NCHW"`, `method="bilinear"`, `extrapolation_value=0f`, `out_dtype=""`. */
    crop_and_resize(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ crop_size?: List<Int>; layout?: string; method?: string; extrapolation_value?: number; out_dtype?: DType | "" }>): CallExpr;
    /** By default `strides=[1, 1]`, `padding=[0, 0]`, `dilations=[1, 1]`, `data_layout="NCHW"`, `kernel_layout="IHW"`, `out_dtype=""`. */
    dilation2d(a: Operand, b: Operand, attrs?: Attrs<{ strides?: List<Int>; padding?: List<Int>; dilations?: List<Int>; data_layout?: string; kernel_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `method="bilinear"`, `layout="NCHW"`, `padding_mode="zeros"`, `align_corners=True`. */
    grid_sample(a: Operand, b: Operand, attrs?: Attrs<{ method?: string; layout?: string; padding_mode?: string; align_corners?: boolean }>): CallExpr;
    /** By default `size=None`, `roi=None`, `layout="NCW"`, `method="linear"`, `coordinate_transformation_mode="half_pixel"`, `rounding_method="round"`, `cubic_alpha=-0.5f`, `cubic_exclude=0`, `extrapolation_value=0f`, `out_dtype=""`. TVM's Python defaults to `rounding_method=""` instead. */
    resize1d(data: Operand, attrs?: Attrs<{ size?: List<Int>; roi?: List<number>; layout?: string; method?: string; coordinate_transformation_mode?: string; rounding_method?: string; cubic_alpha?: number; cubic_exclude?: Int; extrapolation_value?: number; out_dtype?: DType | "" }>): CallExpr;
    /** By default `size=None`, `roi=None`, `layout="NCHW"`, `method="linear"`, `coordinate_transformation_mode="half_pixel"`, `rounding_method="round"`, `cubic_alpha=-0.5f`, `cubic_exclude=0`, `extrapolation_value=0f`, `out_dtype=""`. TVM's Python defaults to `rounding_method=""` instead. */
    resize2d(data: Operand, attrs?: Attrs<{ size?: List<Int>; roi?: List<number>; layout?: string; method?: string; coordinate_transformation_mode?: string; rounding_method?: string; cubic_alpha?: number; cubic_exclude?: Int; extrapolation_value?: number; out_dtype?: DType | "" }>): CallExpr;
    /** By default `size=None`, `roi=None`, `layout="NCDHW"`, `method="linear"`, `coordinate_transformation_mode="half_pixel"`, `rounding_method="round"`, `cubic_alpha=-0.5f`, `cubic_exclude=0`, `extrapolation_value=0f`, `out_dtype=""`. TVM's Python defaults to `rounding_method=""` instead. */
    resize3d(data: Operand, attrs?: Attrs<{ size?: List<Int>; roi?: List<number>; layout?: string; method?: string; coordinate_transformation_mode?: string; rounding_method?: string; cubic_alpha?: number; cubic_exclude?: Int; extrapolation_value?: number; out_dtype?: DType | "" }>): CallExpr;
  };
  invert_permutation(data: Operand): CallExpr;
  isfinite(data: Operand): CallExpr;
  isinf(data: Operand): CallExpr;
  isnan(data: Operand): CallExpr;
  layout_transform(data: Operand, attrs: Attrs<{ src_layout: string; dst_layout: string }>): CallExpr;
  left_shift(a: Operand, b: Operand): CallExpr;
  less(a: Operand, b: Operand): CallExpr;
  less_equal(a: Operand, b: Operand): CallExpr;
  log(data: Operand): CallExpr;
  log10(data: Operand): CallExpr;
  log2(data: Operand): CallExpr;
  logical_and(a: Operand, b: Operand): CallExpr;
  logical_not(data: Operand): CallExpr;
  logical_or(a: Operand, b: Operand): CallExpr;
  logical_xor(a: Operand, b: Operand): CallExpr;
  /** By default `k1=0`, `k2=0`, `super_diag_right_align=True`, `sub_diag_right_align=False`. In TVM's Python it is `relay.op._make.matrix_set_diag(a, b, k1, k2, super_diag_right_align, sub_diag_right_align)`. */
  matrix_set_diag(a: Operand, b: Operand, attrs?: Attrs<{ k1?: Int; k2?: Int; super_diag_right_align?: boolean; sub_diag_right_align?: boolean }>): CallExpr;
  /** By default `axis=None`, `keepdims=False`, `exclude=False`. */
  max(data: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; exclude?: boolean }>): CallExpr;
  maximum(a: Operand, b: Operand): CallExpr;
  /** By default `axis=None`, `keepdims=False`, `exclude=False`. */
  mean(data: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; exclude?: boolean }>): CallExpr;
  /** By default `indexing="ij"`. In TVM's Python it is `relay.meshgrid(a.fields, ...).astuple()`. */
  meshgrid(tensors: Operand, attrs?: Attrs<{ indexing?: string }>): CallExpr;
  /** By default `axis=None`, `keepdims=False`, `exclude=False`. */
  min(data: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; exclude?: boolean }>): CallExpr;
  minimum(a: Operand, b: Operand): CallExpr;
  mod(a: Operand, b: Operand): CallExpr;
  multiply(a: Operand, b: Operand): CallExpr;
  /** By default `dtype=""`. TVM's Python defaults to `dtype="int32"` instead. */
  ndarray_size(data: Operand, attrs?: Attrs<{ dtype?: DType | "" }>): CallExpr;
  negative(data: Operand): CallExpr;
  nn: {
    /** By default `output_size=[]`, `layout="NCW"`, `out_layout=""`. */
    adaptive_avg_pool1d(data: Operand, attrs?: Attrs<{ output_size?: List<Int>; layout?: string; out_layout?: string }>): CallExpr;
    /** By default `output_size=[]`, `layout="NCHW"`, `out_layout=""`. */
    adaptive_avg_pool2d(data: Operand, attrs?: Attrs<{ output_size?: List<Int>; layout?: string; out_layout?: string }>): CallExpr;
    /** By default `output_size=[]`, `layout="NCDHW"`, `out_layout=""`. */
    adaptive_avg_pool3d(data: Operand, attrs?: Attrs<{ output_size?: List<Int>; layout?: string; out_layout?: string }>): CallExpr;
    /** By default `output_size=[]`, `layout="NCW"`, `out_layout=""`. */
    adaptive_max_pool1d(data: Operand, attrs?: Attrs<{ output_size?: List<Int>; layout?: string; out_layout?: string }>): CallExpr;
    /** By default `output_size=[]`, `layout="NCHW"`, `out_layout=""`. */
    adaptive_max_pool2d(data: Operand, attrs?: Attrs<{ output_size?: List<Int>; layout?: string; out_layout?: string }>): CallExpr;
    /** By default `output_size=[]`, `layout="NCDHW"`, `out_layout=""`. */
    adaptive_max_pool3d(data: Operand, attrs?: Attrs<{ output_size?: List<Int>; layout?: string; out_layout?: string }>): CallExpr;
    /** By default `strides=[1]`, `dilation=[1]`, `padding=[0]`, `layout="NCW"`, `out_layout=""`, `ceil_mode=False`, `count_include_pad=False`. */
    avg_pool1d(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; layout?: string; out_layout?: string; ceil_mode?: boolean; count_include_pad?: boolean }>): CallExpr;
    /** By default `strides=[1, 1]`, `dilation=[1, 1]`, `padding=[0, 0]`, `layout="NCHW"`, `out_layout=""`, `ceil_mode=False`, `count_include_pad=False`. */
    avg_pool2d(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; layout?: string; out_layout?: string; ceil_mode?: boolean; count_include_pad?: boolean }>): CallExpr;
    /** By default `strides=[1, 1]`, `dilation=[1, 1]`, `padding=[0, 0]`, `layout="NCHW"`, `out_layout=""`, `ceil_mode=False`, `count_include_pad=False`. */
    avg_pool2d_grad(a: Operand, b: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; layout?: string; out_layout?: string; ceil_mode?: boolean; count_include_pad?: boolean }>): CallExpr;
    /** By default `strides=[1, 1, 1]`, `dilation=[1, 1, 1]`, `padding=[0, 0, 0]`, `layout="NCDHW"`, `out_layout=""`, `ceil_mode=False`, `count_include_pad=False`. */
    avg_pool3d(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; layout?: string; out_layout?: string; ceil_mode?: boolean; count_include_pad?: boolean }>): CallExpr;
    batch_flatten(data: Operand): CallExpr;
    /** By default `out_dtype=""`, `transpose_a=False`, `transpose_b=False`. TVM's Python defaults to `transpose_b=True` instead. */
    batch_matmul(a: Operand, b: Operand, attrs?: Attrs<{ out_dtype?: DType | ""; transpose_a?: boolean; transpose_b?: boolean }>): CallExpr;
    /** By default `axis=1`, `epsilon=1e-05f`, `center=True`, `scale=True`. In TVM's Python it is `relay.nn.batch_norm(a, b, c, d, e, ...).astuple()`. */
    batch_norm(data: Operand, gamma: Operand, beta: Operand, movingMean: Operand, movingVariance: Operand, attrs?: Attrs<{ axis?: Int; epsilon?: number; center?: boolean; scale?: boolean }>): CallExpr;
    /** By default `block_shape=[1, 1]`. */
    batch_to_space_nd(data: Operand, attrs: Attrs<{ block_shape?: List<Int>; crops: List<List<Int>> }>): CallExpr;
    /** By default `axis=1`. */
    bias_add(data: Operand, bias: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
    /** By default `strides=[1, 1]`, `padding=[0, 0]`, `dilation=[1, 1]`, `groups=1`, `channels=None`, `kernel_size=None`, `data_layout="NCHW"`, `kernel_layout="OIHW"`, `out_layout=""`, `out_dtype=""`. In TVM's Python it is `relay.nn.contrib_conv2d_nchwc(a, b, ...)`. TVM's Python defaults to `data_layout="NCHW8c"` instead. */
    contrib_conv2d_NCHWc(data: Operand, weight: Operand, attrs?: Attrs<{ strides?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; channels?: Int; kernel_size?: List<Int>; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    contrib_conv2d_winograd_weight_transform(data: Operand, attrs: Attrs<{ tile_size: Int }>): CallExpr;
    /** By default `strides=[1, 1]`, `padding=[0, 0]`, `dilation=[1, 1]`, `groups=1`, `channels=None`, `kernel_size=None`, `data_layout="NCHW"`, `kernel_layout="OIHW"`, `out_layout=""`, `out_dtype=""`. */
    contrib_conv2d_winograd_without_weight_transform(data: Operand, weight: Operand, attrs: Attrs<{ tile_size: Int; strides?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; channels?: Int; kernel_size?: List<Int>; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `out_dtype=""`, `weight_layout="NC"`. */
    contrib_dense_pack(data: Operand, weight: Operand, attrs?: Attrs<{ units?: Int; out_dtype?: DType | ""; weight_layout?: string }>): CallExpr;
    /** By default `strides=[1, 1]`, `padding=[0, 0]`, `dilation=[1, 1]`, `groups=1`, `channels=None`, `kernel_size=None`, `data_layout="NCHW"`, `kernel_layout="OIHW"`, `out_layout=""`, `out_dtype=""`. In TVM's Python it is `relay.nn.contrib_depthwise_conv2d_nchwc(a, b, ...)`. TVM's Python defaults to `data_layout="NCHW8c"` instead. */
    contrib_depthwise_conv2d_NCHWc(data: Operand, weight: Operand, attrs?: Attrs<{ strides?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; channels?: Int; kernel_size?: List<Int>; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `strides=[1]`, `padding=[0, 0]`, `dilation=[1]`, `groups=1`, `channels=None`, `kernel_size=None`, `data_layout="NCW"`, `kernel_layout="OIW"`, `out_layout=""`, `out_dtype=""`. */
    conv1d(data: Operand, weight: Operand, attrs?: Attrs<{ strides?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; channels?: Int; kernel_size?: List<Int>; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `channels=None`, `kernel_size=None`, `strides=[1]`, `output_padding=[0]`, `padding=[0]`, `dilation=[1]`, `groups=1`, `data_layout="NCW"`, `kernel_layout="IOW"`, `out_layout=""`, `out_dtype=""`. */
    conv1d_transpose(data: Operand, weight: Operand, attrs?: Attrs<{ channels?: Int; kernel_size?: List<Int>; strides?: List<Int>; output_padding?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `strides=[1, 1]`, `padding=[0, 0]`, `dilation=[1, 1]`, `groups=1`, `channels=None`, `kernel_size=None`, `data_layout="NCHW"`, `kernel_layout="OIHW"`, `out_layout=""`, `out_dtype=""`. */
    conv2d(data: Operand, weight: Operand, attrs?: Attrs<{ strides?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; channels?: Int; kernel_size?: List<Int>; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `strides=[1, 1]`, `padding=[0, 0]`, `dilation=[1, 1]`, `groups=1`, `channels=None`, `kernel_size=None`, `data_layout="NCHW"`, `kernel_layout="OIHW"`, `out_layout=""`, `out_dtype=""`. In TVM's Python it is `relay.nn.conv2d_backward_weight(a, b, grad_layout=data_layout, data_layout=kernel_layout, kernel_layout=out_layout, ...)`. */
    conv2d_backward_weight(a: Operand, b: Operand, attrs?: Attrs<{ strides?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; channels?: Int; kernel_size?: List<Int>; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `channels=None`, `kernel_size=None`, `strides=[1, 1]`, `output_padding=[0, 0]`, `padding=[0, 0]`, `dilation=[1, 1]`, `groups=1`, `data_layout="NCHW"`, `kernel_layout="IOHW"`, `out_layout=""`, `out_dtype=""`. */
    conv2d_transpose(data: Operand, weight: Operand, attrs?: Attrs<{ channels?: Int; kernel_size?: List<Int>; strides?: List<Int>; output_padding?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `strides=[1, 1, 1]`, `padding=[0, 0, 0]`, `dilation=[1, 1, 1]`, `groups=1`, `channels=None`, `kernel_size=None`, `data_layout="NCDHW"`, `kernel_layout="OIDHW"`, `out_layout=""`, `out_dtype=""`. */
    conv3d(data: Operand, weight: Operand, attrs?: Attrs<{ strides?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; channels?: Int; kernel_size?: List<Int>; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `channels=None`, `kernel_size=None`, `strides=[1, 1, 1]`, `output_padding=[0, 0, 0]`, `padding=[0, 0, 0]`, `dilation=[1, 1, 1]`, `groups=1`, `data_layout="NCDHW"`, `kernel_layout="IODHW"`, `out_layout=""`, `out_dtype=""`. */
    conv3d_transpose(data: Operand, weight: Operand, attrs?: Attrs<{ channels?: Int; kernel_size?: List<Int>; strides?: List<Int>; output_padding?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `kernel_size=1`, `max_displacement=1`, `stride1=1`, `stride2=1`, `padding=[0, 0]`, `is_multiply=True`, `layout="NCHW"`. */
    correlation(a: Operand, b: Operand, attrs?: Attrs<{ kernel_size?: Int; max_displacement?: Int; stride1?: Int; stride2?: Int; padding?: List<Int>; is_multiply?: boolean; layout?: string }>): CallExpr;
    cross_entropy(a: Operand, b: Operand): CallExpr;
    cross_entropy_with_logits(a: Operand, b: Operand): CallExpr;
    /** By default `strides=[1, 1]`, `padding=[0, 0]`, `dilation=[1, 1]`, `deformable_groups=1`, `groups=1`, `channels=None`, `kernel_size=None`, `data_layout="NCHW"`, `kernel_layout="OIHW"`, `out_layout=""`, `out_dtype=""`. */
    deformable_conv2d(data: Operand, offset: Operand, weight: Operand, attrs?: Attrs<{ strides?: List<Int>; padding?: List<Int>; dilation?: List<Int>; deformable_groups?: Int; groups?: Int; channels?: Int; kernel_size?: List<Int>; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `out_dtype=""`. */
    dense(data: Operand, weight: Operand, attrs?: Attrs<{ units?: Int; out_dtype?: DType | "" }>): CallExpr;
    /** By default `block_size=1`, `layout="NCHW"`, `mode="DCR"`. */
    depth_to_space(data: Operand, attrs?: Attrs<{ block_size?: Int; layout?: string; mode?: string }>): CallExpr;
    /** By default `strides=[1, 1]`, `dilation_value=0f`. */
    dilate(data: Operand, attrs?: Attrs<{ strides?: List<Int>; dilation_value?: number }>): CallExpr;
    /** By default `rate=0.5f`. In TVM's Python it is `relay.nn.dropout_raw(a, ...)`. */
    dropout(data: Operand, attrs?: Attrs<{ rate?: number }>): CallExpr;
    /** By default `axis=-1`. */
    fast_softmax(data: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
    /** By default `axis=0`. */
    fifo_buffer(a: Operand, b: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
    /** By default `layout="NCHW"`, `out_layout=""`. */
    global_avg_pool2d(data: Operand, attrs?: Attrs<{ layout?: string; out_layout?: string }>): CallExpr;
    /** By default `layout="NCHW"`, `out_layout=""`. */
    global_max_pool2d(data: Operand, attrs?: Attrs<{ layout?: string; out_layout?: string }>): CallExpr;
    /** By default `num_groups=0`, `axis=1`, `epsilon=1e-05f`, `center=True`, `scale=True`. */
    group_norm(data: Operand, gamma: Operand, beta: Operand, attrs?: Attrs<{ num_groups?: Int; axis?: Int; epsilon?: number; center?: boolean; scale?: boolean }>): CallExpr;
    /** By default `axis=1`, `epsilon=1e-05f`, `center=True`, `scale=True`. */
    instance_norm(data: Operand, gamma: Operand, beta: Operand, attrs?: Attrs<{ axis?: Int; epsilon?: number; center?: boolean; scale?: boolean }>): CallExpr;
    l2_normalize(data: Operand, attrs: Attrs<{ eps: number; axis: List<Int> }>): CallExpr;
    /** By default `axis=-1`, `epsilon=1e-05f`, `center=True`, `scale=True`. */
    layer_norm(data: Operand, gamma: Operand, beta: Operand, attrs?: Attrs<{ axis?: Int; epsilon?: number; center?: boolean; scale?: boolean }>): CallExpr;
    /** By default `alpha=0.25f`. TVM's Python defaults to `alpha=0.01` instead. */
    leaky_relu(data: Operand, attrs?: Attrs<{ alpha?: number }>): CallExpr;
    /** By default `axis=-1`. */
    log_softmax(data: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
    /** By default `size=5`, `axis=1`, `bias=2f`, `alpha=0.0001f`, `beta=0.75f`. TVM's Python defaults to `alpha=1e-05` instead. */
    lrn(data: Operand, attrs?: Attrs<{ size?: Int; axis?: Int; bias?: number; alpha?: number; beta?: number }>): CallExpr;
    /** By default `out_dtype=""`, `transpose_a=False`, `transpose_b=False`. */
    matmul(a: Operand, b: Operand, attrs?: Attrs<{ units?: Int; out_dtype?: DType | ""; transpose_a?: boolean; transpose_b?: boolean }>): CallExpr;
    /** By default `strides=[1]`, `dilation=[1]`, `padding=[0]`, `layout="NCW"`, `out_layout=""`, `ceil_mode=False`. */
    max_pool1d(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; layout?: string; out_layout?: string; ceil_mode?: boolean }>): CallExpr;
    /** By default `strides=[1, 1]`, `dilation=[1, 1]`, `padding=[0, 0]`, `layout="NCHW"`, `out_layout=""`, `ceil_mode=False`. */
    max_pool2d(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; layout?: string; out_layout?: string; ceil_mode?: boolean }>): CallExpr;
    /** By default `strides=[1, 1]`, `dilation=[1, 1]`, `padding=[0, 0]`, `layout="NCHW"`, `out_layout=""`, `ceil_mode=False`. */
    max_pool2d_grad(a: Operand, b: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; layout?: string; out_layout?: string; ceil_mode?: boolean }>): CallExpr;
    /** By default `strides=[1, 1, 1]`, `dilation=[1, 1, 1]`, `padding=[0, 0, 0]`, `layout="NCDHW"`, `out_layout=""`, `ceil_mode=False`. */
    max_pool3d(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; layout?: string; out_layout?: string; ceil_mode?: boolean }>): CallExpr;
    /** By default `mode="SYMMETRIC"`. */
    mirror_pad(data: Operand, attrs: Attrs<{ mode?: string; pad_width: List<List<Int>> }>): CallExpr;
    /** By default `reduction="mean"`. */
    nll_loss(a: Operand, b: Operand, c: Operand, attrs: Attrs<{ reduction?: string; ignore_index: Int }>): CallExpr;
    /** By default `pad_mode="constant"`. In TVM's Python it is `relay.nn.pad(a, pad_width, b, ...)`. */
    pad(data: Operand, padValue: Operand, attrs: Attrs<{ pad_width: List<List<Int>>; pad_mode?: string }>): CallExpr;
    /** By default `axis=1`. */
    prelu(data: Operand, alpha: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
    relu(data: Operand): CallExpr;
    /** By default `axis=-1`. */
    softmax(data: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
    /** By default `block_shape=[1, 1]`, `pad_value=0f`. */
    space_to_batch_nd(data: Operand, attrs: Attrs<{ block_shape?: List<Int>; paddings: List<List<Int>>; pad_value?: number }>): CallExpr;
    /** By default `block_size=1`, `layout="NCHW"`, `mode="DCR"`. In TVM's Python it is `relay.nn.space_to_depth(a, block_size, layout)`. */
    space_to_depth(data: Operand, attrs?: Attrs<{ block_size?: Int; layout?: string; mode?: string }>): CallExpr;
    /** In TVM's Python it is `relay.op.nn._make.sparse_add(a, b, c, d)`. */
    sparse_add(a: Operand, b: Operand, c: Operand, d: Operand): CallExpr;
    /** By default `sparse_lhs=False`. In TVM's Python it is `relay.op.nn._make.sparse_dense(a, b, c, d, sparse_lhs)`. */
    sparse_dense(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ sparse_lhs?: boolean }>): CallExpr;
    /** In TVM's Python it is `relay.op.nn._make.sparse_transpose(a, b, c)`. */
    sparse_transpose(a: Operand, b: Operand, c: Operand): CallExpr;
    /** By default `layout="NCHW"`, `method="nearest_neighbor"`, `align_corners=False`. */
    upsampling(data: Operand, attrs: Attrs<{ scale_h: number; scale_w: number; layout?: string; method?: string; align_corners?: boolean }>): CallExpr;
    /** By default `layout="NCDHW"`, `method="nearest_neighbor"`, `coordinate_transformation_mode="half_pixel"`. */
    upsampling3d(data: Operand, attrs: Attrs<{ scale_d: number; scale_h: number; scale_w: number; layout?: string; method?: string; coordinate_transformation_mode?: string }>): CallExpr;
  };
  not_equal(a: Operand, b: Operand): CallExpr;
  /** By default `virtual_device=None`, `constrain_result=False`, `constrain_body=True`. In TVM's Python it is `relay.annotation.on_device(a, "cpu", constrain_result, constrain_body)`. */
  on_device(data: Operand, attrs?: Attrs<{ virtual_device?: Attribute; constrain_result?: boolean; constrain_body?: boolean }>): CallExpr;
  /** By default `depth=1`, `axis=-1`, `dtype=""`. */
  one_hot(indices: Operand, onValue: Operand, offValue: Operand, attrs?: Attrs<{ depth?: Int; axis?: Int; dtype?: DType | "" }>): CallExpr;
  /** By default `dtype=""`. In TVM's Python it is `relay.ones(shape, dtype)`. */
  ones(attrs: Attrs<{ shape: List<Int>; dtype?: DType | "" }>): CallExpr;
  ones_like(data: Operand): CallExpr;
  onnx: {
    /** TVM lacks it. */
    append(a: Operand, b: Operand): CallExpr;
    /** By default `keepdims=False`, `select_last_index=False`. TVM lacks it. */
    argmax(data: Operand, attrs: Attrs<{ axis: Int; keepdims?: boolean; select_last_index?: boolean }>): CallExpr;
    /** By default `keepdims=False`, `select_last_index=False`. TVM lacks it. */
    argmin(data: Operand, attrs: Attrs<{ axis: Int; keepdims?: boolean; select_last_index?: boolean }>): CallExpr;
    /** By default `strides=[1]`, `dilation=[1]`, `padding=[0]`, `auto_pad="NOTSET"`, `ceil_mode=False`, `count_include_pad=False`, `count_overhang=False`. TVM lacks it. */
    avg_pool(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; auto_pad?: string; ceil_mode?: boolean; count_include_pad?: boolean; count_overhang?: boolean }>): CallExpr;
    /** TVM lacks it. */
    clip(a: Operand, b: Operand, attrs: Attrs<{ upper: boolean }>): CallExpr;
    /** By default `strides=[1]`, `dilation=[1]`, `padding=[0]`. TVM lacks it. */
    col2im(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ strides?: List<Int>; dilation?: List<Int>; padding?: List<Int> }>): CallExpr;
    /** TVM lacks it. */
    cross_positions(a: Operand, b: Operand, c: Operand): CallExpr;
    /** By default `exclusive=False`, `reverse=False`. TVM lacks it. */
    cumprod(a: Operand, b: Operand, attrs?: Attrs<{ exclusive?: boolean; reverse?: boolean }>): CallExpr;
    /** By default `exclusive=False`, `reverse=False`. TVM lacks it. */
    cumsum(a: Operand, b: Operand, attrs?: Attrs<{ exclusive?: boolean; reverse?: boolean }>): CallExpr;
    /** TVM lacks it. */
    det(data: Operand): CallExpr;
    /** By default `inverse=False`, `onesided=False`. TVM lacks it. */
    dft(a: Operand, b: Operand, attrs?: Attrs<{ inverse?: boolean; onesided?: boolean }>): CallExpr;
    /** By default `inverse=False`, `onesided=False`. TVM lacks it. */
    dft(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ inverse?: boolean; onesided?: boolean }>): CallExpr;
    /** TVM lacks it. */
    dynamic_quantize(data: Operand): CallExpr;
    /** TVM lacks it. */
    expand(a: Operand, b: Operand): CallExpr;
    /** TVM lacks it. */
    expect(data: Operand, attrs: Attrs<{ shape: List<Int>; dtype: DType | "" }>): CallExpr;
    /** TVM lacks it. */
    expm1(data: Operand): CallExpr;
    /** TVM lacks it. */
    fail(data: Operand, attrs: Attrs<{ reason: string }>): CallExpr;
    /** TVM lacks it. */
    floor_mod(a: Operand, b: Operand): CallExpr;
    /** TVM lacks it. */
    fold_batch(a: Operand, b: Operand): CallExpr;
    /** By default `mode="linear"`, `padding_mode="zeros"`, `align_corners=False`, `normalized=True`. TVM lacks it. */
    grid_sample(a: Operand, b: Operand, attrs?: Attrs<{ mode?: string; padding_mode?: string; align_corners?: boolean; normalized?: boolean }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh"]`, `linear_before_reset=False`. TVM lacks it. */
    gru(a: Operand, b: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; linear_before_reset?: boolean }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh"]`, `linear_before_reset=False`. TVM lacks it. */
    gru(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; linear_before_reset?: boolean }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh"]`, `linear_before_reset=False`. TVM lacks it. */
    gru(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; linear_before_reset?: boolean }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh"]`, `linear_before_reset=False`. TVM lacks it. */
    gru(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; linear_before_reset?: boolean }>): CallExpr;
    /** TVM lacks it. */
    head_angles(a: Operand, b: Operand): CallExpr;
    /** By default `axis=0`, `coordinates=False`, `negative=True`. TVM lacks it. */
    indices(a: Operand, b: Operand, attrs?: Attrs<{ axis?: Int; coordinates?: boolean; negative?: boolean }>): CallExpr;
    /** TVM lacks it. */
    log1p(data: Operand): CallExpr;
    /** By default `exclusive=False`, `reverse=False`. TVM lacks it. */
    logcumsumexp(a: Operand, b: Operand, attrs?: Attrs<{ exclusive?: boolean; reverse?: boolean }>): CallExpr;
    /** By default `strides=[1]`, `dilation=[1]`, `padding=[0]`, `auto_pad="NOTSET"`, `ceil_mode=False`, `p=2`. TVM lacks it. */
    lp_pool(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; auto_pad?: string; ceil_mode?: boolean; p?: Int }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh", "Tanh"]`, `input_forget=False`, `quantize_hidden=False`. TVM lacks it. */
    lstm(a: Operand, b: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; input_forget?: boolean; quantize_hidden?: boolean }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh", "Tanh"]`, `input_forget=False`, `quantize_hidden=False`. TVM lacks it. */
    lstm(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; input_forget?: boolean; quantize_hidden?: boolean }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh", "Tanh"]`, `input_forget=False`, `quantize_hidden=False`. TVM lacks it. */
    lstm(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; input_forget?: boolean; quantize_hidden?: boolean }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh", "Tanh"]`, `input_forget=False`, `quantize_hidden=False`. TVM lacks it. */
    lstm(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; input_forget?: boolean; quantize_hidden?: boolean }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh", "Tanh"]`, `input_forget=False`, `quantize_hidden=False`. TVM lacks it. */
    lstm(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand, f: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; input_forget?: boolean; quantize_hidden?: boolean }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Sigmoid", "Tanh", "Tanh"]`, `input_forget=False`, `quantize_hidden=False`. TVM lacks it. */
    lstm(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand, f: Operand, g: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string>; input_forget?: boolean; quantize_hidden?: boolean }>): CallExpr;
    /** TVM lacks it. */
    mask_bounds(a: Operand, b: Operand): CallExpr;
    /** By default `strides=[1]`, `dilation=[1]`, `padding=[0]`, `auto_pad="NOTSET"`, `ceil_mode=False`, `column_major=False`. TVM lacks it. */
    max_pool(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; auto_pad?: string; ceil_mode?: boolean; column_major?: boolean }>): CallExpr;
    /** By default `strides=[1]`, `dilation=[1]`, `padding=[0]`, `auto_pad="NOTSET"`, `ceil_mode=False`. TVM lacks it. */
    max_pool_values(data: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; auto_pad?: string; ceil_mode?: boolean }>): CallExpr;
    /** By default `spatial_scale=1f`. TVM lacks it. */
    max_roi_pool(a: Operand, b: Operand, c: Operand, attrs: Attrs<{ pooled_size: List<Int>; spatial_scale?: number }>): CallExpr;
    /** TVM lacks it. */
    no_rows(a: Operand, attrs: Attrs<{ shape: List<Int>; axes?: List<Int>; dtype: DType | "" }>): CallExpr;
    /** TVM lacks it. */
    no_rows(a: Operand, b: Operand, attrs: Attrs<{ shape: List<Int>; axes?: List<Int>; dtype: DType | "" }>): CallExpr;
    /** TVM lacks it. */
    no_rows(a: Operand, b: Operand, c: Operand, attrs: Attrs<{ shape: List<Int>; axes?: List<Int>; dtype: DType | "" }>): CallExpr;
    /** TVM lacks it. */
    no_rows(a: Operand, b: Operand, c: Operand, d: Operand, attrs: Attrs<{ shape: List<Int>; axes?: List<Int>; dtype: DType | "" }>): CallExpr;
    /** By default `center_point_box=False`. TVM lacks it. */
    non_max_suppression(a: Operand, b: Operand, attrs?: Attrs<{ center_point_box?: boolean }>): CallExpr;
    /** By default `center_point_box=False`. TVM lacks it. */
    non_max_suppression(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ center_point_box?: boolean }>): CallExpr;
    /** By default `center_point_box=False`. TVM lacks it. */
    non_max_suppression(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ center_point_box?: boolean }>): CallExpr;
    /** By default `center_point_box=False`. TVM lacks it. */
    non_max_suppression(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand, attrs?: Attrs<{ center_point_box?: boolean }>): CallExpr;
    /** By default `mode="constant"`. TVM lacks it. */
    pad(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ mode?: string }>): CallExpr;
    /** By default `mode="constant"`. TVM lacks it. */
    pad(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ mode?: string }>): CallExpr;
    /** TVM lacks it. */
    padded_positions(a: Operand, b: Operand, c: Operand): CallExpr;
    /** TVM lacks it. */
    quantize(a: Operand, b: Operand, c: Operand): CallExpr;
    /** TVM lacks it. */
    random_normal(a: Operand, attrs: Attrs<{ seed: Int }>): CallExpr;
    /** TVM lacks it. */
    random_normal(a: Operand, b: Operand, attrs: Attrs<{ seed: Int }>): CallExpr;
    /** TVM lacks it. */
    random_uniform(a: Operand, attrs: Attrs<{ seed: Int }>): CallExpr;
    /** TVM lacks it. */
    random_uniform(a: Operand, b: Operand, attrs: Attrs<{ seed: Int }>): CallExpr;
    /** TVM lacks it. */
    range(a: Operand, b: Operand, c: Operand): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_logsumexp(a: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_logsumexp(a: Operand, b: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_max(a: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_max(a: Operand, b: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_mean(a: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_mean(a: Operand, b: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_min(a: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_min(a: Operand, b: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_prod(a: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_prod(a: Operand, b: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_sum(a: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** By default `axis=[]`, `keepdims=False`, `noop_with_empty_axes=False`. TVM lacks it. */
    reduce_sum(a: Operand, b: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; noop_with_empty_axes?: boolean }>): CallExpr;
    /** TVM lacks it. */
    require(a: Operand, b: Operand, attrs: Attrs<{ reason: string }>): CallExpr;
    /** By default `mode="nearest"`, `coordinate_transformation_mode="half_pixel"`, `nearest_mode="round_prefer_floor"`, `cubic_coeff_a=-0.75f`, `exclude_outside=False`, `extrapolation_value=0f`, `antialias=False`, `keep_aspect_ratio_policy="stretch"`, `axes=[]`. TVM lacks it. */
    resize(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ mode?: string; coordinate_transformation_mode?: string; nearest_mode?: string; cubic_coeff_a?: number; exclude_outside?: boolean; extrapolation_value?: number; antialias?: boolean; keep_aspect_ratio_policy?: string; axes?: List<Int> }>): CallExpr;
    /** By default `mode="nearest"`, `coordinate_transformation_mode="half_pixel"`, `nearest_mode="round_prefer_floor"`, `cubic_coeff_a=-0.75f`, `exclude_outside=False`, `extrapolation_value=0f`, `antialias=False`, `keep_aspect_ratio_policy="stretch"`, `axes=[]`. TVM lacks it. */
    resize(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ mode?: string; coordinate_transformation_mode?: string; nearest_mode?: string; cubic_coeff_a?: number; exclude_outside?: boolean; extrapolation_value?: number; antialias?: boolean; keep_aspect_ratio_policy?: string; axes?: List<Int> }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Tanh"]`. TVM lacks it. */
    rnn(a: Operand, b: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string> }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Tanh"]`. TVM lacks it. */
    rnn(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string> }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Tanh"]`. TVM lacks it. */
    rnn(a: Operand, b: Operand, c: Operand, d: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string> }>): CallExpr;
    /** By default `reverse=False`, `clip=None`, `alphas=[]`, `betas=[]`, `activations=["Tanh"]`. TVM lacks it. */
    rnn(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand, attrs?: Attrs<{ reverse?: boolean; clip?: number; alphas?: List<number>; betas?: List<number>; activations?: List<string> }>): CallExpr;
    /** By default `spatial_scale=1f`, `sampling_ratio=0`, `mode="avg"`, `aligned=True`. TVM lacks it. */
    roi_align(a: Operand, b: Operand, c: Operand, attrs: Attrs<{ pooled_size: List<Int>; spatial_scale?: number; sampling_ratio?: Int; mode?: string; aligned?: boolean }>): CallExpr;
    /** TVM lacks it. */
    round(data: Operand): CallExpr;
    /** By default `axis=0`, `first_axis=0`. TVM lacks it. */
    scan_index(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ axis?: Int; first_axis?: Int }>): CallExpr;
    /** TVM lacks it. */
    scatter_mean(a: Operand, b: Operand, c: Operand): CallExpr;
    /** TVM lacks it. */
    sequence_at(a: Operand, b: Operand): CallExpr;
    /** TVM lacks it. */
    sequence_erase(a: Operand): CallExpr;
    /** TVM lacks it. */
    sequence_erase(a: Operand, b: Operand): CallExpr;
    /** TVM lacks it. */
    sequence_insert(a: Operand, b: Operand): CallExpr;
    /** TVM lacks it. */
    sequence_insert(a: Operand, b: Operand, c: Operand): CallExpr;
    /** TVM lacks it. */
    sequence_length(a: Operand): CallExpr;
    /** TVM lacks it. */
    sequence_length(a: Operand, b: Operand): CallExpr;
    /** TVM lacks it. */
    sequence_length(a: Operand, b: Operand, c: Operand): CallExpr;
    /** TVM lacks it. */
    sequence_length(a: Operand, b: Operand, c: Operand, d: Operand): CallExpr;
    /** TVM lacks it. */
    slice(a: Operand, b: Operand, c: Operand): CallExpr;
    /** TVM lacks it. */
    slice(a: Operand, b: Operand, c: Operand, d: Operand): CallExpr;
    /** TVM lacks it. */
    slice(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand): CallExpr;
    /** TVM lacks it. */
    softplus(data: Operand): CallExpr;
    /** By default `axis=0`, `count=None`, `keepdims=True`. TVM lacks it. */
    split(a: Operand, attrs?: Attrs<{ axis?: Int; count?: Int; keepdims?: boolean }>): CallExpr;
    /** By default `axis=0`, `count=None`, `keepdims=True`. TVM lacks it. */
    split(a: Operand, b: Operand, attrs?: Attrs<{ axis?: Int; count?: Int; keepdims?: boolean }>): CallExpr;
    /** TVM lacks it. */
    unfold_batch(a: Operand, b: Operand, c: Operand): CallExpr;
    /** By default `axis=None`, `sorted=True`. TVM lacks it. */
    unique(data: Operand, attrs?: Attrs<{ axis?: Int; sorted?: boolean }>): CallExpr;
    /** TVM lacks it. */
    unsqueeze(a: Operand, b: Operand): CallExpr;
    /** TVM lacks it. */
    update_cache(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand): CallExpr;
  };
  power(a: Operand, b: Operand): CallExpr;
  /** By default `axis=None`, `keepdims=False`, `exclude=False`. */
  prod(data: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; exclude?: boolean }>): CallExpr;
  qnn: {
    abs(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand): CallExpr;
    /** By default `lhs_axis=-1`, `rhs_axis=-1`. */
    add(lhs: Operand, rhs: Operand, lhsScale: Operand, lhsZeroPoint: Operand, rhsScale: Operand, rhsZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand, attrs?: Attrs<{ lhs_axis?: Int; rhs_axis?: Int }>): CallExpr;
    /** By default `strides=[1, 1]`, `dilation=[1, 1]`, `padding=[0, 0]`, `layout="NCHW"`, `out_layout=""`, `ceil_mode=False`, `count_include_pad=False`. TVM's Python defaults to `layout="NHWC"` and `count_include_pad=True` instead. */
    avg_pool2d(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand, attrs: Attrs<{ pool_size: List<Int>; strides?: List<Int>; dilation?: List<Int>; padding?: List<Int>; layout?: string; out_layout?: string; ceil_mode?: boolean; count_include_pad?: boolean }>): CallExpr;
    /** By default `out_dtype=""`, `transpose_a=False`, `transpose_b=False`. */
    batch_matmul(data: Operand, weight: Operand, inputZeroPoint: Operand, weightZeroPoint: Operand, inputScale: Operand, weightScale: Operand, attrs?: Attrs<{ out_dtype?: DType | ""; transpose_a?: boolean; transpose_b?: boolean }>): CallExpr;
    /** By default `axis=0`. In TVM's Python it is `relay.qnn.op._make.concatenate(a, b, c, d, e, axis)`. */
    concatenate(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
    /** By default `out_dtype=""`, `weight_layout="NC"`. In TVM's Python it is `relay.qnn.contrib_dense_pack(a, b, c, d, e, f, kernel_layout=weight_layout, ...)`. TVM's Python defaults to `out_dtype="int32"` instead. */
    contrib_dense_pack(data: Operand, weight: Operand, inputZeroPoint: Operand, weightZeroPoint: Operand, inputScale: Operand, weightScale: Operand, attrs?: Attrs<{ units?: Int; out_dtype?: DType | ""; weight_layout?: string }>): CallExpr;
    /** By default `strides=[1, 1]`, `padding=[0, 0]`, `dilation=[1, 1]`, `groups=1`, `channels=None`, `kernel_size=None`, `data_layout="NCHW"`, `kernel_layout="OIHW"`, `out_layout=""`, `out_dtype=""`. TVM's Python defaults to `out_dtype="int32"` instead. */
    conv2d(data: Operand, weight: Operand, inputZeroPoint: Operand, weightZeroPoint: Operand, inputScale: Operand, weightScale: Operand, attrs?: Attrs<{ strides?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; channels?: Int; kernel_size?: List<Int>; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `channels=None`, `kernel_size=None`, `strides=[1, 1]`, `output_padding=[0, 0]`, `padding=[0, 0]`, `dilation=[1, 1]`, `groups=1`, `data_layout="NCHW"`, `kernel_layout="IOHW"`, `out_layout=""`, `out_dtype=""`. TVM's Python defaults to `out_dtype="int32"` instead. */
    conv2d_transpose(data: Operand, weight: Operand, inputZeroPoint: Operand, weightZeroPoint: Operand, inputScale: Operand, weightScale: Operand, attrs?: Attrs<{ channels?: Int; kernel_size?: List<Int>; strides?: List<Int>; output_padding?: List<Int>; padding?: List<Int>; dilation?: List<Int>; groups?: Int; data_layout?: string; kernel_layout?: string; out_layout?: string; out_dtype?: DType | "" }>): CallExpr;
    /** By default `out_dtype=""`. TVM's Python defaults to `out_dtype="int32"` instead. */
    dense(data: Operand, weight: Operand, inputZeroPoint: Operand, weightZeroPoint: Operand, inputScale: Operand, weightScale: Operand, attrs?: Attrs<{ units?: Int; out_dtype?: DType | "" }>): CallExpr;
    /** By default `axis=-1`. */
    dequantize(data: Operand, scale: Operand, zeroPoint: Operand, attrs: Attrs<{ out_dtype: DType | ""; axis?: Int }>): CallExpr;
    erf(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand): CallExpr;
    exp(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand): CallExpr;
    hardswish(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand): CallExpr;
    /** By default `alpha=0.25f`. In TVM's Python it is `relay.qnn.leaky_relu(a, alpha, b, c, d, e)`. */
    leaky_relu(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand, attrs?: Attrs<{ alpha?: number }>): CallExpr;
    log(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand): CallExpr;
    /** By default `lhs_axis=-1`, `rhs_axis=-1`. */
    mul(lhs: Operand, rhs: Operand, lhsScale: Operand, lhsZeroPoint: Operand, rhsScale: Operand, rhsZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand, attrs?: Attrs<{ lhs_axis?: Int; rhs_axis?: Int }>): CallExpr;
    /** By default `axis=-1`. */
    quantize(data: Operand, scale: Operand, zeroPoint: Operand, attrs: Attrs<{ out_dtype: DType | ""; axis?: Int }>): CallExpr;
    /** By default `axis=-1`, `rounding="None"`, `compute_dtype="None"`, `out_dtype=""`. TVM's Python defaults to `out_dtype="int8"` instead. */
    requantize(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand, attrs?: Attrs<{ axis?: Int; rounding?: string; compute_dtype?: string; out_dtype?: DType | "" }>): CallExpr;
    rsqrt(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand): CallExpr;
    sigmoid(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand): CallExpr;
    /** By default `axis=-1`. In TVM's Python it is `relay.qnn.op._make.simulated_dequantize(a, b, c, d, axis)`. */
    simulated_dequantize(data: Operand, dtypeCode: Operand, scale: Operand, zeroPoint: Operand, attrs: Attrs<{ out_dtype: DType | ""; axis?: Int }>): CallExpr;
    /** By default `axis=-1`. In TVM's Python it is `relay.qnn.op._make.simulated_quantize(a, b, c, d, axis)`. */
    simulated_quantize(data: Operand, dtypeCode: Operand, scale: Operand, zeroPoint: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
    /** By default `axis=-1`. */
    softmax(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
    sqrt(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand): CallExpr;
    /** By default `lhs_axis=-1`, `rhs_axis=-1`. */
    subtract(lhs: Operand, rhs: Operand, lhsScale: Operand, lhsZeroPoint: Operand, rhsScale: Operand, rhsZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand, attrs?: Attrs<{ lhs_axis?: Int; rhs_axis?: Int }>): CallExpr;
    tanh(data: Operand, inputScale: Operand, inputZeroPoint: Operand, outputScale: Operand, outputZeroPoint: Operand): CallExpr;
  };
  random: {
    /** By default `num_samples=1`. */
    multinomial(a: Operand, b: Operand, attrs?: Attrs<{ num_samples?: Int }>): CallExpr;
    /** By default `out_dtype=""`. In TVM's Python it is `relay.random.normal(a, out_shape, out_dtype, b, c)`. */
    normal(a: Operand, b: Operand, c: Operand, attrs: Attrs<{ out_shape: List<Int>; out_dtype?: DType | "" }>): CallExpr;
    /** In TVM's Python it is `relay.random.threefry_generate(a, out_shape)`. */
    threefry_generate(data: Operand, attrs: Attrs<{ out_shape: List<Int> }>): CallExpr;
    threefry_split(data: Operand): CallExpr;
    /** By default `out_dtype=""`. In TVM's Python it is `relay.random.uniform(a, out_shape, out_dtype, b, c)`. */
    uniform(a: Operand, b: Operand, c: Operand, attrs: Attrs<{ out_shape: List<Int>; out_dtype?: DType | "" }>): CallExpr;
  };
  reinterpret(data: Operand, attrs: Attrs<{ dtype: DType | "" }>): CallExpr;
  relay: {
    op: {
      annotation: {
        /** By default `sign=True`, `rounding="round"`. In TVM's Python it is `relay.quantize._quantize.simulated_quantize(a, b, c, d, kind, sign, rounding)`. */
        simulated_quantize(a: Operand, b: Operand, c: Operand, d: Operand, attrs: Attrs<{ kind: Int; sign?: boolean; rounding?: string }>): CallExpr;
      };
    };
  };
  /** By default `axis=None`. */
  repeat(data: Operand, attrs: Attrs<{ repeats: Int; axis?: Int }>): CallExpr;
  /** By default `allowzero=False`. */
  reshape(data: Operand, attrs: Attrs<{ newshape: List<Int>; allowzero?: boolean }>): CallExpr;
  /** By default `lhs_begin=0`, `lhs_end=None`, `rhs_begin=0`, `rhs_end=None`. */
  reshape_like(data: Operand, like: Operand, attrs?: Attrs<{ lhs_begin?: Int; lhs_end?: Int; rhs_begin?: Int; rhs_end?: Int }>): CallExpr;
  /** By default `axis=None`. */
  reverse(data: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
  /** By default `seq_axis=1`, `batch_axis=0`. */
  reverse_sequence(a: Operand, b: Operand, attrs?: Attrs<{ seq_axis?: Int; batch_axis?: Int }>): CallExpr;
  right_shift(a: Operand, b: Operand): CallExpr;
  round(data: Operand): CallExpr;
  rsqrt(data: Operand): CallExpr;
  /** By default `axis=0`, `reduction="update"`. */
  scatter_elements(data: Operand, indices: Operand, updates: Operand, attrs?: Attrs<{ axis?: Int; reduction?: string }>): CallExpr;
  /** By default `mode="update"`. */
  scatter_nd(data: Operand, indices: Operand, updates: Operand, attrs?: Attrs<{ mode?: string }>): CallExpr;
  /** By default `right=False`, `dtype="int32"`. */
  searchsorted(a: Operand, b: Operand, attrs?: Attrs<{ right?: boolean; dtype?: DType | "" }>): CallExpr;
  /** By default `mask_value=0f`, `axis=0`. */
  sequence_mask(a: Operand, b: Operand, attrs?: Attrs<{ mask_value?: number; axis?: Int }>): CallExpr;
  /** By default `dtype=""`. TVM's Python defaults to `dtype="int32"` instead. */
  shape_of(data: Operand, attrs?: Attrs<{ dtype?: DType | "" }>): CallExpr;
  sigmoid(data: Operand): CallExpr;
  sign(data: Operand): CallExpr;
  sin(data: Operand): CallExpr;
  sinh(data: Operand): CallExpr;
  slice_like(data: Operand, like: Operand, attrs?: Attrs<{ axes?: List<Int> }>): CallExpr;
  sliding_window(data: Operand, attrs: Attrs<{ axis: Int; window_shape: List<Int>; strides: List<Int> }>): CallExpr;
  /** By default `axis=-1`, `is_ascend=True`, `dtype=""`. In TVM's Python it is `relay.sort(a, axis, is_ascend)`. */
  sort(data: Operand, attrs?: Attrs<{ axis?: Int; is_ascend?: boolean; dtype?: DType | "" }>): CallExpr;
  sparse_fill_empty_rows(a: Operand, b: Operand, c: Operand, d: Operand): CallExpr;
  /** In TVM's Python it is `relay.sparse_reshape(a, b, c).astuple()`. */
  sparse_reshape(a: Operand, b: Operand, c: Operand): CallExpr;
  /** In TVM's Python it is `relay.sparse_to_dense(a, output_shape, b, c)`. */
  sparse_to_dense(a: Operand, b: Operand, c: Operand, attrs: Attrs<{ output_shape: List<Int> }>): CallExpr;
  /** By default `axis=0`. In TVM's Python it is `relay.split(a, ...).astuple()`. */
  split(data: Operand, attrs: Attrs<{ indices_or_sections: Attribute; axis?: Int }>): CallExpr;
  sqrt(data: Operand): CallExpr;
  /** By default `axis=None`. */
  squeeze(data: Operand, attrs?: Attrs<{ axis?: List<Int> }>): CallExpr;
  /** By default `axis=0`. In TVM's Python it is `relay.stack(a.fields, ...)`. */
  stack(tensors: Operand, attrs?: Attrs<{ axis?: Int }>): CallExpr;
  /** By default `n_fft=-1`, `hop_length=-1`, `win_length=-1`, `normalized=False`, `onesided=True`. In TVM's Python it is `relay.stft(a, window=b, ...)`. TVM's Python defaults to `hop_length=None` and `win_length=None` instead. */
  stft(a: Operand, b: Operand, attrs?: Attrs<{ n_fft?: Int; hop_length?: Int; win_length?: Int; normalized?: boolean; onesided?: boolean }>): CallExpr;
  strided_set(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand): CallExpr;
  /** By default `slice_mode="end"`. */
  strided_slice(data: Operand, attrs: Attrs<{ begin: List<Int>; end: List<Int>; strides?: List<Int>; slice_mode?: string; axes?: List<Int> }>): CallExpr;
  subtract(a: Operand, b: Operand): CallExpr;
  /** By default `axis=None`, `keepdims=False`, `exclude=False`. */
  sum(data: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; exclude?: boolean }>): CallExpr;
  /** By default `batch_dims=0`, `axis=None`, `mode="clip"`. */
  take(data: Operand, indices: Operand, attrs?: Attrs<{ batch_dims?: Int; axis?: Int; mode?: string }>): CallExpr;
  tan(data: Operand): CallExpr;
  tanh(data: Operand): CallExpr;
  tile(data: Operand, attrs: Attrs<{ reps: List<Int> }>): CallExpr;
  /** By default `axis=-1`, `ret_type="both"`, `is_ascend=False`, `dtype=""`. In TVM's Python it is `relay.op._make.topk(a, k, axis, ret_type, is_ascend, dtype)`. */
  topk(data: Operand, attrs: Attrs<{ k: Int; axis?: Int; ret_type?: string; is_ascend?: boolean; dtype?: DType | "" }>): CallExpr;
  transpose(data: Operand, attrs?: Attrs<{ axes?: List<Int> }>): CallExpr;
  /** By default `upper=True`. */
  trilu(a: Operand, b: Operand, attrs?: Attrs<{ upper?: boolean }>): CallExpr;
  trunc(data: Operand): CallExpr;
  trunc_divide(a: Operand, b: Operand): CallExpr;
  trunc_mod(a: Operand, b: Operand): CallExpr;
  /** By default `sorted=True`, `return_counts=False`. In TVM's Python it is `relay.unique(a, is_sorted=sorted, ...).astuple()`. */
  unique(data: Operand, attrs?: Attrs<{ sorted?: boolean; return_counts?: boolean }>): CallExpr;
  unravel_index(a: Operand, b: Operand): CallExpr;
  /** By default `axis=None`, `keepdims=False`, `exclude=False`, `unbiased=False`. In TVM's Python it is `relay.variance(a, with_mean=b, ...)`. */
  variance(data: Operand, mean: Operand, attrs?: Attrs<{ axis?: List<Int>; keepdims?: boolean; exclude?: boolean; unbiased?: boolean }>): CallExpr;
  vision: {
    /** By default `output_format="onnx"`. In TVM's Python it is `relay.op.vision._make.all_class_non_max_suppression(a, b, c, d, e, output_format)`. */
    all_class_non_max_suppression(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand, attrs?: Attrs<{ output_format?: string }>): CallExpr;
    /** By default `id_index=0`, `score_index=1`. In TVM's Python it is `relay.vision.get_valid_counts(a, b, id_index, score_index).astuple()`. */
    get_valid_counts(a: Operand, b: Operand, attrs?: Attrs<{ score_threshold?: Attribute; id_index?: Int; score_index?: Int }>): CallExpr;
    /** By default `sizes=[1f]`, `ratios=[1f]`, `steps=[-1f, -1f]`, `offsets=[0.5f, 0.5f]`, `clip=False`. */
    multibox_prior(data: Operand, attrs?: Attrs<{ sizes?: List<number>; ratios?: List<number>; steps?: List<number>; offsets?: List<number>; clip?: boolean }>): CallExpr;
    /** By default `clip=True`, `threshold=0.01f`, `variances=[0.1f, 0.1f, 0.2f, 0.2f]`, `keep_background=False`. In TVM's Python it is `relay.vision.multibox_transform_loc(a, b, c, ...).astuple()`. */
    multibox_transform_loc(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ clip?: boolean; threshold?: number; variances?: List<number>; keep_background?: boolean }>): CallExpr;
    /** By default `force_suppress=False`, `top_k=-1`, `coord_start=2`, `score_index=1`, `id_index=0`, `return_indices=True`, `invalid_to_bottom=False`. */
    non_max_suppression(a: Operand, b: Operand, c: Operand, d: Operand, e: Operand, attrs?: Attrs<{ force_suppress?: boolean; top_k?: Int; coord_start?: Int; score_index?: Int; id_index?: Int; return_indices?: boolean; invalid_to_bottom?: boolean }>): CallExpr;
    /** By default `scales=[4f, 8f, 16f, 32f]`, `ratios=[0.5f, 1f, 2f]`, `feature_stride=16`, `threshold=0.7f`, `rpn_pre_nms_top_n=6000`, `rpn_post_nms_top_n=300`, `rpn_min_size=16`, `iou_loss=False`. */
    proposal(a: Operand, b: Operand, c: Operand, attrs?: Attrs<{ scales?: List<number>; ratios?: List<number>; feature_stride?: Int; threshold?: number; rpn_pre_nms_top_n?: Int; rpn_post_nms_top_n?: Int; rpn_min_size?: Int; iou_loss?: boolean }>): CallExpr;
    /** In TVM's Python it is `relay.vision.regular_non_max_suppression(a, b, ...).astuple()`. */
    regular_non_max_suppression(a: Operand, b: Operand, attrs: Attrs<{ max_detections_per_class: Int; max_detections: Int; num_classes: Int; iou_threshold: number; score_threshold: number }>): CallExpr;
    /** By default `sample_ratio=-1`, `layout="NCHW"`, `mode="avg"`. */
    roi_align(a: Operand, b: Operand, attrs: Attrs<{ pooled_size: List<Int>; spatial_scale: number; sample_ratio?: Int; layout?: string; mode?: string }>): CallExpr;
    /** By default `layout="NCHW"`. */
    roi_pool(a: Operand, b: Operand, attrs: Attrs<{ pooled_size: List<Int>; spatial_scale: number; layout?: string }>): CallExpr;
    /** By default `stride=1`. */
    yolo_reorg(data: Operand, attrs?: Attrs<{ stride?: Int }>): CallExpr;
  };
  vm: {
    /** In TVM's Python it is `relay.op.vm.reshape_tensor(a, b, newshape)`. */
    reshape_tensor(a: Operand, b: Operand, attrs?: Attrs<{ newshape?: Attribute }>): CallExpr;
    /** By default `dtype=""`. In TVM's Python it is `relay.op.vm.shape_of(a)`. */
    shape_of(data: Operand, attrs?: Attrs<{ dtype?: DType | "" }>): CallExpr;
  };
  where(condition: Operand, whenTrue: Operand, whenFalse: Operand): CallExpr;
  /** By default `dtype=""`. In TVM's Python it is `relay.zeros(shape, dtype)`. */
  zeros(attrs: Attrs<{ shape: List<Int>; dtype?: DType | "" }>): CallExpr;
  zeros_like(data: Operand): CallExpr;
}
