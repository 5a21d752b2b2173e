// Pooling regions of interest, and suppressing overlapping boxes.
#include <algorithm>
#include <cmath>

#include "core/ops/loops/indexing.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

float floatAt(const Tensor& tensor, size_t index) {
  return static_cast<float>(roundTo(DType::Float32, elementAt<double>(tensor, index)));
}

/// (data, regions, batch indices): (N, C, H, W), (R, 4) as x1, y1, x2, y2, and (R).
Type regionRule(const Call& call) {
  requireFloats(call, 0, "the data");
  requireIntegers(call, 2, "the batch indices");
  const Shape& data = call.shape(0, 4);
  const int64_t count = call.shape(2, 1)[0];
  require(elementCount(data, 2) != 0, "the image of ", data, " is empty");
  const int64_t regions = refineExtent(count, call.shape(1, 2)[0]);
  requireShape(call, 1, {count, 4}, "the regions");
  return Type::tensor(call.dtype(0), joinShapes({regions, data[1]}, call.extents("pooled_size", 2, 1)));
}

/// Two neighbouring pixels of an axis, and the share of the second.
struct Blend {
  size_t low;
  size_t high;
  double share;
};

/// One axis of one bin of a region. Samples outside the image are counted, but have no blend.
struct Bin {
  std::vector<Blend> blends;
  int64_t samples = 0;
};

/// The bins of one axis, from the region's bounds in the image's own scale.
using BinMaker = Bin (*)(const Call& call, float start, float end, float bins, float bin, int64_t extent);
using BinReader = double (*)(const Bin& rows, const Bin& columns, const double* plane, size_t width);

Bin alignedBin(const Call& call, float start, float end, float bins, float bin, int64_t extent) {
  constexpr int64_t kMostSamples = 1 << 14;
  const bool aligned = call.flag("aligned");
  const float size = (aligned ? end - start : std::max(end - start, 1.0F)) / bins;
  const int64_t ratio = call.integer("sampling_ratio");
  Bin result;
  result.samples = ratio > 0 ? ratio : std::max<int64_t>(truncateToInteger(std::ceil(size)), 0);
  if (result.samples > kMostSamples) fail(ErrorCode::Limit, "a bin would take ", result.samples, " samples a side");
  const auto last = static_cast<float>(extent - 1);
  for (int64_t i = 0; i < result.samples; ++i) {
    const float offset = (static_cast<float>(i) + 0.5F) * size / static_cast<float>(result.samples);
    const float at = start - (aligned ? 0.5F : 0) + bin * size + offset;
    if (!(at >= -1 && at <= last + 1)) continue;
    const float inside = std::clamp(at, 0.0F, last);
    const int64_t low = std::min(static_cast<int64_t>(inside), extent - 1);
    result.blends.push_back({static_cast<size_t>(low), static_cast<size_t>(std::min(low + 1, extent - 1)),
                             inside - static_cast<float>(low)});
  }
  return result;
}

/// Fast R-CNN's bins: whole pixels, between rounded bounds.
Bin roundedBin(const Call& /*call*/, float start, float end, float bins, float bin, int64_t extent) {
  const float first = std::round(start);
  const float size = std::max(std::round(end) - first + 1, 1.0F) / bins;
  const auto bound = [&](float at) {
    return static_cast<size_t>(std::clamp<int64_t>(truncateToInteger(at), 0, extent));
  };
  Bin result;
  const size_t stop = bound(first + std::ceil((bin + 1) * size));
  for (size_t i = bound(first + std::floor(bin * size)); i < stop; ++i) result.blends.push_back({i, i, 0});
  return result;
}

/// Folds the four weighted corners of every sample.
template <class Step>
double foldCorners(const Bin& rows, const Bin& columns, const double* plane, size_t width, double total, Step step) {
  for (const Blend& y : rows.blends) {
    for (const Blend& x : columns.blends) {
      total = step(total, (1 - y.share) * (1 - x.share) * plane[y.low * width + x.low]);
      total = step(total, (1 - y.share) * x.share * plane[y.low * width + x.high]);
      total = step(total, y.share * (1 - x.share) * plane[y.high * width + x.low]);
      total = step(total, y.share * x.share * plane[y.high * width + x.high]);
    }
  }
  return total;
}

double averageOfBin(const Bin& rows, const Bin& columns, const double* plane, size_t width) {
  const auto samples = static_cast<double>(std::max<int64_t>(rows.samples * columns.samples, 1));
  return foldCorners(rows, columns, plane, width, 0, scalar::add) / samples;
}

/// ONNX takes the largest weighted corner, not the largest sample.
double largestCorner(const Bin& rows, const Bin& columns, const double* plane, size_t width) {
  const int64_t inside = std::ssize(rows.blends) * int64_t{std::ssize(columns.blends)};
  const bool allInside = inside > 0 && inside == rows.samples * columns.samples;
  return foldCorners(rows, columns, plane, width, allInside ? -INFINITY : 0, scalar::maximum);
}

double largestPixel(const Bin& rows, const Bin& columns, const double* plane, size_t width) {
  double largest = rows.blends.empty() || columns.blends.empty() ? 0 : -INFINITY;
  for (const Blend& y : rows.blends) {
    for (const Blend& x : columns.blends) largest = scalar::maximum(largest, plane[y.low * width + x.low]);
  }
  return largest;
}

Value poolRegions(const Call& call, BinMaker makeBin, BinReader readBin) {
  Tensor result = call.allocate();
  if (result.size() == 0) return result;
  const Shape& shape = call.shape(0);
  const std::vector<double> data = elementsOf<double>(call.tensor(0));
  const std::vector<int64_t> images = resolveIndices(call.tensor(2), shape[0], IndexMode::Strict);
  const auto scale = static_cast<float>(roundTo(DType::Float32, call.real("spatial_scale")));
  size_t target = 0;
  for (size_t region = 0; region < images.size(); ++region) {
    std::vector<Bin> bins[2];
    bool undefined = false;
    for (size_t axis = 0; axis < 2; ++axis) {
      const float start = floatAt(call.tensor(1), 4 * region + 1 - axis) * scale;
      const float end = floatAt(call.tensor(1), 4 * region + 3 - axis) * scale;
      undefined = undefined || std::isnan(end - start);
      const int64_t count = result.shape()[2 + axis];
      for (int64_t i = 0; i < count; ++i) {
        bins[axis].push_back(
            makeBin(call, start, end, static_cast<float>(count), static_cast<float>(i), shape[2 + axis]));
      }
    }
    for (int64_t channel = 0; channel < shape[1]; ++channel) {
      const double* plane = data.data() + (images[region] * shape[1] + channel) * shape[2] * shape[3];
      for (const Bin& rows : bins[0]) {
        for (const Bin& columns : bins[1]) {
          const double value = undefined ? NAN : readBin(rows, columns, plane, static_cast<size_t>(shape[3]));
          writeElements<double>(result, target++, {&value, 1});
        }
      }
    }
  }
  return result;
}

Value alignRegions(const Call& call) {
  return poolRegions(call, alignedBin, call.choice("mode", {"avg", "max"}) == 0 ? averageOfBin : largestCorner);
}

Value maxPoolRegions(const Call& call) { return poolRegions(call, roundedBin, largestPixel); }

/// (boxes, scores, most for a class, overlap threshold, score threshold), giving rows of image, class and box.
Type suppressionRule(const Call& call) {
  const Shape& scores = call.shape(1, 3);
  call.shape(0, 3);
  requireShape(call, 0, {scores[0], scores[2], 4}, "the boxes");
  for (size_t operand = 2; operand < call.count(); ++operand) {
    if (isGiven(call, operand)) requireSingle(call, operand, "a limit or threshold");
  }
  return Type::tensor(DType::Int64, {kAnyExtent, 3});
}

struct Box {
  Box(const Tensor& boxes, size_t index, bool centred) {
    for (size_t axis = 0; axis < 2; ++axis) {
      const float first = floatAt(boxes, 4 * index + axis);
      const float second = floatAt(boxes, 4 * index + 2 + axis);
      low[axis] = centred ? first - second / 2 : std::min(first, second);
      high[axis] = centred ? first + second / 2 : std::max(first, second);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  bool overlaps(const Box& other, float threshold) const {
    float shared = 1;
    for (size_t axis = 0; axis < 2; ++axis) {
      shared *= std::max(std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]), 0.0F);
    }
    return shared > 0 && shared / (area() + other.area() - shared) > threshold;
  }

  float low[2]{};
  float high[2]{};
};

/// The boxes that pass the score threshold, best first and in their own order among equals.
std::vector<size_t> candidatesOf(const Call& call, const std::vector<double>& scores) {
  const bool filtered = isGiven(call, 4);
  const double least = filtered ? elementAt<double>(call.tensor(4), 0) : 0;
  std::vector<size_t> order;
  for (size_t i = 0; i < scores.size(); ++i) {
    if (!filtered || scores[i] > least) order.push_back(i);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t left, size_t right) { return scalar::sortsBefore(scores[right], scores[left]); });
  return order;
}

Value suppress(const Call& call) {
  const Shape& shape = call.shape(1);
  const int64_t most = isGiven(call, 2) ? elementAt<int64_t>(call.tensor(2), 0) : 0;
  const float threshold = isGiven(call, 3) ? floatAt(call.tensor(3), 0) : 0;
  const bool centred = call.flag("center_point_box");
  std::vector<int64_t> rows;
  std::vector<double> scores(call.tensor(1).size() == 0 ? 0 : static_cast<size_t>(shape[2]));
  for (int64_t group = 0; !scores.empty() && group < shape[0] * shape[1]; ++group) {
    const int64_t image = group / shape[1];
    readElements<double>(call.tensor(1), static_cast<size_t>(group) * scores.size(), scores);
    std::vector<Box> kept;
    for (const size_t index : candidatesOf(call, scores)) {
      if (std::ssize(kept) >= most) break;
      const Box box(call.tensor(0), static_cast<size_t>(image) * scores.size() + index, centred);
      if (std::any_of(kept.begin(), kept.end(), [&](const Box& other) { return box.overlaps(other, threshold); }))
        continue;
      kept.push_back(box);
      rows.insert(rows.end(), {image, group % shape[1], static_cast<int64_t>(index)});
    }
  }
  return tensorOf(DType::Int64, {std::ssize(rows) / 3, 3}, rows);
}

constexpr Declaration kOperators[] = {
    {"onnx.roi_align", "data data indices", traits::kDetection.with(AxisRule::Kept),
     "pooled_size: int[]; spatial_scale: float = 1; sampling_ratio: int = 0; mode: string = avg; aligned: bool = true",
     regionRule, alignRegions},
    {"onnx.max_roi_pool", "data data indices",
     traits::opaque(Family::Detection, Computation::Maximum).with(AxisRule::Kept),
     "pooled_size: int[]; spatial_scale: float = 1", regionRule, maxPoolRegions},
    {"onnx.non_max_suppression", "data data setting? setting? setting?", traits::kDetection,
     "center_point_box: bool = false", suppressionRule, suppress},
};

}  // namespace

OnnxFamily onnxDetectionOperators() { return kOperators; }

}  // namespace relayscope
