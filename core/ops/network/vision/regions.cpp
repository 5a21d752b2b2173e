// Pooling regions of interest. A region is (image, left, top, right, bottom), and is cut into a grid of bins.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/layout.h"
#include "core/ops/network/stencil.h"

namespace relayscope {
namespace {

/// Along each axis of a bin. Real models take 4 at most.
constexpr int64_t kMostSamples = 64;

/// One bin of one region along one axis, in the image's pixels.
struct Bin {
  /// A region counts as at least one pixel long.
  float shareOf(float length) const {
    return scalar::divideByConstant(std::max(length, 1.0F), static_cast<double>(bins));
  }

  float regionStart;
  float regionEnd;
  int64_t index;
  int64_t bins;
  int64_t extent;
};

/// Gives a bin's value in each channel, from the planes of its image.
using PoolBin = std::function<void(const Bin& rows, const Bin& columns, const double* image, std::span<double> pooled)>;

Type regionsType(const Call& call) {
  const Layout layout = Layout::of(call, "layout");
  const Shape data = layout.canonicalShape(call.shape(0));
  const Shape& regions = call.shape(1, 2);
  require(extentsAgree(regions[1], 5), "the regions must be (n, 5), but are ", regions);
  const Shape size = call.extents("pooled_size", 2, 1);
  return Type::tensor(floatDType(call, 0), layout.storedShape({regions[0], data[1], size[0], size[1]}));
}

Tensor poolRegions(const Call& call, const PoolBin& poolBin) {
  if (Tensor result = call.allocate(); result.size() == 0) return result;
  const Layout layout = Layout::of(call, "layout");
  const Tensor images = layout.toCanonical(call.tensor(0));
  const Shape& shape = images.shape();
  const Shape size = call.extents("pooled_size", 2, 1);
  const std::vector<double> data = elementsOf<double>(images);
  const std::vector<double> regions = elementsOf<double>(call.tensor(1));
  const auto scale = static_cast<float>(call.real("spatial_scale"));
  std::vector<double> pooled(static_cast<size_t>(shape[1]));
  std::vector<double> values;
  for (size_t first = 0; first < regions.size(); first += 5) {
    const int64_t image = truncateToInteger(regions[first]);
    if (image < 0 || image >= shape[0]) {
      fail(ErrorCode::Evaluation, "region ", first / 5, " is of image ", image, ", but the batch has ", shape[0]);
    }
    const auto side = [&](size_t field) { return static_cast<float>(regions[first + field]) * scale; };
    const bool finite = std::isfinite(side(3) - side(1)) && std::isfinite(side(4) - side(2));
    for (int64_t bin = 0; bin < size[0] * size[1]; ++bin) {
      std::fill(pooled.begin(), pooled.end(), finite ? 0 : NAN);
      if (finite) {
        poolBin({side(2), side(4), bin / size[1], size[0], shape[2]},
                {side(1), side(3), bin % size[1], size[1], shape[3]}, data.data() + image * elementCount(shape, 1),
                pooled);
      }
      values.insert(values.end(), pooled.begin(), pooled.end());
    }
  }
  const Tensor result = tensorOf(images.dtype(), {call.shape(1)[0], size[0], size[1], shape[1]}, values);
  return layout.fromCanonical(result.transposed({0, 3, 1, 2})).rowMajor();
}

// vision.roi_align

/// A bin's evenly spaced samples along one axis. Those more than a pixel outside the image are zero, and only counted.
struct Samples {
  Samples(const Bin& bin, int64_t ratio) {
    const float length = bin.shareOf(bin.regionEnd - bin.regionStart);
    const float start = bin.regionStart + static_cast<float>(bin.index) * length;
    count = ratio > 0 ? static_cast<float>(ratio) : std::ceil(length);
    const auto extent = static_cast<float>(bin.extent);
    // Without a ratio they lie between a half and a whole pixel apart, which bounds the number inside.
    const float skipped = ratio > 0 ? 0 : std::max(std::floor((-1 - start) / (length / count)) - 1, 0.0F);
    const int64_t tried = std::min(truncateToInteger(count - skipped), 2 * bin.extent + kMostSamples);
    for (int64_t i = 0; i < tried; ++i) {
      const float position = start + (skipped + static_cast<float>(i) + 0.5F) * length / count;
      if (position < -1 || position > extent) continue;
      inside.push_back(AxisTaps::linear(std::min(std::max(position, 0.0F), extent - 1)));
    }
  }

  bool areAllInside() const { return static_cast<float>(inside.size()) == count; }

  float count;
  std::vector<AxisTaps> inside;
};

bool alignsByMaximum(const Call& call) { return call.choice("mode", {"avg", "max"}) == 1; }

Type alignType(const Call& call) {
  alignsByMaximum(call);
  if (call.integer("sample_ratio") > kMostSamples) {
    fail(ErrorCode::Limit, "sample_ratio must be at most ", kMostSamples, ", but is ", call.integer("sample_ratio"));
  }
  return regionsType(call);
}

Value alignKernel(const Call& call) {
  const int64_t ratio = call.integer("sample_ratio");
  const bool maximum = alignsByMaximum(call);
  Stencil stencil;
  return poolRegions(call, [&](const Bin& rows, const Bin& columns, const double* image, std::span<double> pooled) {
    const Samples ys(rows, ratio);
    const Samples xs(columns, ratio);
    const auto plane = static_cast<size_t>(rows.extent * columns.extent);
    if (maximum && ys.areAllInside() && xs.areAllInside())
      std::fill(pooled.begin(), pooled.end(), lowestValue(call.dtype(0)));
    for (const AxisTaps& y : ys.inside) {
      for (const AxisTaps& x : xs.inside) {
        stencil.reset();
        stencil.addAxis(y, rows.extent);
        stencil.addAxis(x, columns.extent);
        for (size_t channel = 0; channel < pooled.size(); ++channel) {
          const double sample = stencil.apply(image + channel * plane);
          double& value = pooled[channel];
          value = maximum ? scalar::maximum(value, sample) : value + sample / ys.count / xs.count;
        }
      }
    }
  });
}

// vision.roi_pool

/// The whole pixels that a bin touches, as [first, end).
std::pair<int64_t, int64_t> pixelsOf(const Bin& bin) {
  constexpr float kSlack = 1e-5F;  // So that an edge that should be whole is not rounded the wrong way.
  const float start = std::round(bin.regionStart);
  const float length = bin.shareOf(std::round(bin.regionEnd) - start + 1);
  const auto clipped = [&](float edge) { return std::clamp<int64_t>(truncateToInteger(start + edge), 0, bin.extent); };
  return {clipped(std::floor(static_cast<float>(bin.index) * length + kSlack)),
          clipped(std::ceil(static_cast<float>(bin.index + 1) * length - kSlack))};
}

Value poolKernel(const Call& call) {
  const double lowest = lowestValue(call.dtype(0));
  return poolRegions(call,
                     [lowest](const Bin& rows, const Bin& columns, const double* image, std::span<double> pooled) {
                       const auto [top, bottom] = pixelsOf(rows);
                       const auto [left, right] = pixelsOf(columns);
                       if (top >= bottom || left >= right) return;
                       for (double& best : pooled) {
                         best = lowest;
                         for (int64_t y = top; y < bottom; ++y) {
                           for (int64_t x = left; x < right; ++x)
                             best = scalar::maximum(best, image[y * columns.extent + x]);
                         }
                         image += rows.extent * columns.extent;
                       }
                     });
}

}  // namespace

void addRegionOperators(Registry& registry) {
  declare(registry,
          {"vision.roi_align", "data data", traits::kDetection.with(AxisRule::Kept).with(Fusion::OutputFusable),
           "pooled_size: int[]; spatial_scale: float; sample_ratio: int = -1; layout: string = NCHW;"
           "mode: string = avg",
           alignType, alignKernel});
  declare(registry,
          {"vision.roi_pool", "data data",
           traits::opaque(Family::Detection, Computation::Maximum).with(AxisRule::Kept).with(Fusion::OutputFusable),
           "pooled_size: int[]; spatial_scale: float; layout: string = NCHW", regionsType, poolKernel});
}

}  // namespace relayscope
