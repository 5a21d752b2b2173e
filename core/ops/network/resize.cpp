// Resizing, upsampling and cropping: their attributes and shapes. They compute in float32 whatever the dtype.
#include "core/ops/network/resize.h"

#include <cmath>

#include "core/base/elements.h"
#include "core/base/limits.h"
#include "core/ops/loops/memory_order.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/network/families.h"
#include "core/ops/network/interpolation.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/layout.h"

namespace relayscope {
namespace {

using Coordinates = Interpolation::Coordinates;
using Method = Interpolation::Method;
using Rounding = Interpolation::Rounding;

Method methodOf(const Call& call) {
  const size_t choice =
      call.choice("method", {"nearest_neighbor", "linear", "bilinear", "trilinear", "cubic", "bicubic", "tricubic"});
  return static_cast<Method>((choice + 2) / 3);
}

Coordinates coordinatesOf(const Call& call) {
  return static_cast<Coordinates>(
      call.choice("coordinate_transformation_mode", {"half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel",
                                                     "tf_half_pixel_for_nn", "tf_crop_and_resize"}));
}

Rounding usualRounding(Coordinates coordinates) {
  return coordinates == Coordinates::AlignCorners ? Rounding::Round : Rounding::Floor;
}

Interpolation resizeInterpolation(const Call& call) {
  Interpolation how{.method = methodOf(call),
                    .coordinates = coordinatesOf(call),
                    .alpha = static_cast<float>(call.real("cubic_alpha")),
                    .excludeOutside = call.integer("cubic_exclude") != 0,
                    .fill = call.real("extrapolation_value")};
  how.rounding = usualRounding(how.coordinates);
  if (how.method == Method::Nearest && call.has("rounding_method")) {
    how.rounding = static_cast<Rounding>(
        call.choice("rounding_method", {"round", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  }
  return how;
}

Resize withSizes(const Call& call, const Interpolation& how, const std::function<int64_t(size_t, int64_t)>& sizeOf) {
  Resize resize{Layout::of(call, "layout"), {}, how, {}, call.dtype(0)};
  resize.data = resize.layout.canonicalShape(call.shape(0));
  for (size_t i = 0; i + 2 < resize.data.size(); ++i) {
    const Stretch axis{resize.data[2 + i], sizeOf(i, resize.data[2 + i])};
    require(axis.input != 0 || axis.output <= 0, "an empty axis cannot be resized to ", axis.output,
            ", but the shape is ", call.shape(0));
    resize.axes.push_back(axis);
  }
  if (call.op().findSpec("out_dtype") != nullptr) resize.dtype = call.dtypeAttribute("out_dtype", resize.dtype);
  return resize;
}

void setRegion(Resize& resize, const std::vector<double>& region) {
  const size_t rank = resize.axes.size();
  require(region.size() == 2 * rank, "roi must have ", 2 * rank, " values, but has ", region.size());
  for (size_t i = 0; i < rank; ++i) {
    const size_t place = rank == 3 ? 2 - i : i;  // TVM reads a volume's region width first.
    resize.axes[i].start = static_cast<float>(region[place]);
    resize.axes[i].end = static_cast<float>(region[rank + place]);
  }
}

Resize staticResize(const Call& call) {
  const size_t rank = Layout::of(call, "layout").canonicalRank() - 2;
  const Shape sizes = call.extents("size", rank, 0);
  Resize resize = withSizes(call, resizeInterpolation(call), [&](size_t axis, int64_t) { return sizes[axis]; });
  resize.how.repeats = rank == 2;
  if (resize.how.coordinates == Coordinates::Crop) setRegion(resize, call.reals("roi"));
  return resize;
}

Resize dynamicResize(const Call& call) {
  require(shapesAgree(call.shape(1), {2}), "the size must hold 2 values, but its shape is ", call.shape(1));
  const Tensor* sizes = call.known(1);
  Resize resize = withSizes(call, resizeInterpolation(call), [&](size_t axis, int64_t) {
    if (sizes == nullptr) return kAnyExtent;
    const int64_t size = elementsOf<int64_t>(*sizes)[axis];
    require(size >= 0, "a size must not be negative, but is ", size);
    return size;
  });
  if (resize.how.coordinates != Coordinates::Crop || call.shape(2).empty()) return resize;
  if (const Tensor* region = call.known(2)) setRegion(resize, elementsOf<double>(*region));
  return resize;
}

/// TVM rounds a tie to even when it compiles a size, but away from zero when it computes one.
int64_t scaledExtent(int64_t extent, double scale, bool computed) {
  require(scale >= 0 && scale <= limits::kExtent, "a scale must lie between 0 and ", limits::kExtent, ", but is ",
          scale);
  if (extent == kAnyExtent) return kAnyExtent;
  const float exact = static_cast<float>(extent) * static_cast<float>(scale);
  return truncateToInteger(computed ? std::round(exact) : std::nearbyint(exact));
}

/// The scales are attributes, or (dyn) the operands after the data.
Resize upsampling(const Call& call) {
  const bool volume = call.op().findSpec("scale_d") != nullptr;
  Interpolation how{.method = methodOf(call), .repeats = !volume};
  if (volume) {
    how.coordinates = coordinatesOf(call);
  } else if (call.flag("align_corners")) {
    how.coordinates = Coordinates::AlignCorners;
  }
  how.rounding = usualRounding(how.coordinates);
  return withSizes(call, how, [&](size_t axis, int64_t extent) {
    if (call.count() == 1)
      return scaledExtent(extent, call.real(concat("scale_", (volume ? "dhw" : "hw")[axis])), false);
    requireSingle(call, 1 + axis, "a scale");
    const Tensor* scale = call.known(1 + axis);
    return scale == nullptr ? kAnyExtent : scaledExtent(extent, elementAt<double>(*scale, 0), true);
  });
}

Type typeOf(const Resize& resize) {
  Shape shape{resize.data[0], resize.data[1]};
  for (const Stretch& axis : resize.axes) shape.push_back(axis.output);
  return Type::tensor(resize.dtype, resize.layout.storedShape(shape));
}

Tensor run(const Call& call, const Resize& resize) {
  if (Tensor result = call.allocate(); result.size() == 0) return result;
  std::vector<AxisSampling> samplings;
  for (const Stretch& axis : resize.axes) samplings.push_back(samplingOf(resize.how, axis));
  const Tensor data = castInOrder(resize.layout.toCanonical(call.tensor(0).loaded()), DType::Float32);
  const Tensor resized = resampleSpatial(data, samplings, resize.how.fill);
  return castInOrder(resize.layout.fromCanonical(resized), resize.dtype);
}

// image.crop_and_resize

Resize cropAndResize(const Call& call) {
  const Shape sizes = call.extents("crop_size", 2, 0);
  const Interpolation how{.method = methodOf(call),
                          .coordinates = Coordinates::Crop,
                          .rounding = Rounding::Round,
                          .fill = call.real("extrapolation_value")};
  Resize resize = withSizes(call, how, [&](size_t axis, int64_t) { return sizes[axis]; });
  const Shape& boxes = call.shape(1, 2);
  integerDType(call, 2);
  require(extentsAgree(boxes[1], 4) && shapesAgree(call.shape(2), {boxes[0]}),
          "the boxes must be (n, 4) and their indices (n), but are ", boxes, " and ", call.shape(2));
  resize.data[0] = refineExtent(boxes[0], call.shape(2)[0]);
  return resize;
}

Tensor imageAt(const Tensor& images, int64_t index) { return sliceAxis(images, 0, {index, 1}); }

Value runCropAndResize(const Call& call) {
  if (Tensor result = call.allocate(); result.size() == 0) return result;
  const Resize resize = cropAndResize(call);
  const Tensor images = castTensor(resize.layout.toCanonical(call.tensor(0)), DType::Float32);
  const std::vector<double> boxes = elementsOf<double>(call.tensor(1));
  const std::vector<int64_t> indices = elementsOf<int64_t>(call.tensor(2));
  const Tensor crops = Tensor::uninitialized(
      DType::Float32, {call.shape(1)[0], resize.data[1], resize.axes[0].output, resize.axes[1].output});
  for (size_t box = 0; box < indices.size(); ++box) {
    if (indices[box] < 0 || indices[box] >= images.shape()[0]) {
      fail(ErrorCode::Evaluation, "box ", box, " is of image ", indices[box], ", but the batch has ",
           images.shape()[0]);
    }
    const double* corners = &boxes[4 * box];
    const std::vector<AxisSampling> samplings{cropSampling(resize.how, resize.axes[0], corners[0], corners[2]),
                                              cropSampling(resize.how, resize.axes[1], corners[1], corners[3])};
    copyElements(resampleSpatial(imageAt(images, indices[box]), samplings, resize.how.fill),
                 imageAt(crops, static_cast<int64_t>(box)));
  }
  return castTensor(resize.layout.fromCanonical(crops), resize.dtype).rowMajor();
}

template <Resize (*kRead)(const Call&)>
Type resizeType(const Call& call) {
  return typeOf(kRead(call));
}

void addResize(Registry& registry, const char* name, OperandRoles operands, std::string_view attributes) {
  declare(registry, {name, operands, traits::kResample.with(Reads::Views), attributes, resizeType<resizeOf>,
                     [](const Call& call) -> Value { return run(call, resizeOf(call)); }});
}

std::string resizeAttributes(std::string_view layout) {
  return concat("size: int[] = None; roi: float[] = None; layout: string = ", layout,
                "; method: string = linear; coordinate_transformation_mode: string = half_pixel;"
                "rounding_method: string = round; cubic_alpha: float = -0.5; cubic_exclude: int = 0;"
                "extrapolation_value: float = 0; out_dtype: dtype = ''");
}

}  // namespace

Resize resizeOf(const Call& call) {
  if (call.op().findSpec("size") == nullptr) return upsampling(call);
  return call.count() == 1 ? staticResize(call) : dynamicResize(call);
}

void addResizeOperators(Registry& registry) {
  addResize(registry, "image.resize1d", "data", resizeAttributes("NCW"));
  addResize(registry, "image.resize2d", "data", resizeAttributes("NCHW"));
  addResize(registry, "image.resize3d", "data", resizeAttributes("NCDHW"));
  addResize(registry, "dyn.image.resize2d", "data shape setting", resizeAttributes("NCHW"));

  const char* planar =
      "scale_h: float; scale_w: float; layout: string = NCHW; method: string = nearest_neighbor;"
      "align_corners: bool = false";
  const char* volume =
      "scale_d: float; scale_h: float; scale_w: float; layout: string = NCDHW; method: string = nearest_neighbor;"
      "coordinate_transformation_mode: string = half_pixel";
  addResize(registry, "nn.upsampling", "data", planar);
  addResize(registry, "nn.upsampling3d", "data", volume);
  addResize(registry, "dyn.nn.upsampling", "data shape shape", planar);
  addResize(registry, "dyn.nn.upsampling3d", "data shape shape shape", volume);

  declare(registry, {"image.crop_and_resize", "data data indices",
                     traits::kResample.with(AxisRule::Kept).with(QuantizationRule::None),
                     "crop_size: int[] = None; layout: string = NCHW; method: string = bilinear;"
                     "extrapolation_value: float = 0; out_dtype: dtype = ''",
                     resizeType<cropAndResize>, runCropAndResize});
}

}  // namespace relayscope
