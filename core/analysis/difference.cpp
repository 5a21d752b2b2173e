#include "core/analysis/difference.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

#include "core/analysis/block_sums.h"
#include "core/analysis/scan.h"
#include "core/base/elements.h"

namespace relayscope {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

class Meter {
 public:
  /// Sums are taken in multiples of `unit`.
  Meter(Tolerance tolerance, double unit) : result_{.tolerance = tolerance}, perUnit_(1 / unit) {}

  void add(size_t index, double ours, double theirs, double error) {
    if (!std::isfinite(ours) || !std::isfinite(theirs)) {
      if (areEqual(ours, theirs)) return;
      ++result_.nonFinite;
      ++result_.unequal;
      return addError(index, kInfinity, 0, 1);
    }
    const double left = ours * perUnit_;
    const double right = theirs * perUnit_;
    ourSquares_ += left * left;
    theirSquares_ += right * right;
    products_ += left * right;
    if (error == 0) return;
    errorSquares_ += (error * perUnit_) * (error * perUnit_);
    errors_ += theirs < ours ? -error : error;
    const double allowed = allowedAt(ours);
    const double excess = allowed > 0 ? error / allowed : error;
    result_.excess.largest = std::max(result_.excess.largest, excess);
    excessSquares_ += excess * excess;
    ++result_.unequal;
    addError(index, error, allowed, std::abs(ours));
  }

  /// Up to a block of elements, of which the first has that index.
  template <class T>
  void addBlock(size_t first, const T* ours, const T* theirs, size_t count) {
    const std::optional<BlockSums> sums = count == kBlockSize ? sumBlock(ours, theirs, result_) : std::nullopt;
    if (sums) addSums(*sums);
    if (sums && !sums->standsOut) return;
    for (size_t i = 0; i < count; ++i) {
      const double our = ours[i];
      const double their = theirs[i];
      const double error = std::abs(our - their);
      if (sums) {
        const double allowed = allowedAt(our);
        result_.excess.largest = std::max(result_.excess.largest, error / allowed);
        addError(first + i, error, allowed, std::abs(our));
      } else {
        add(first + i, our, their, error);
      }
    }
  }

  Difference finish(size_t size) {
    result_.size = size;
    const double norms = std::sqrt(ourSquares_) * std::sqrt(theirSquares_);
    if (errorSquares_ > 0) {
      result_.cosine = norms > 0 ? std::clamp(products_ / norms, -1.0, 1.0) : 0;
      result_.distance = std::sqrt(errorSquares_ / ourSquares_);
      result_.gain = ourSquares_ > 0 ? products_ / ourSquares_ - 1 : 0;
      result_.bias = errors_ / static_cast<double>(size);
      result_.excess.typical = std::sqrt(excessSquares_ / static_cast<double>(size));
    }
    return result_;
  }

 private:
  double allowedAt(double ours) const {
    return result_.tolerance.absolute + result_.tolerance.relative * std::abs(ours);
  }

  void addSums(const BlockSums& sums) {
    const auto inUnits = [&](double squares) { return squares * perUnit_ * perUnit_; };
    ourSquares_ += inUnits(sums.ourSquares);
    theirSquares_ += inUnits(sums.ourSquares + 2 * sums.errorsTimesOurs + sums.errorSquares);
    products_ += inUnits(sums.ourSquares + sums.errorsTimesOurs);
    errorSquares_ += inUnits(sums.errorSquares);
    errors_ += sums.errors;
    excessSquares_ += sums.excessSquares;
    result_.unequal += sums.unequal;
  }

  void addError(size_t index, double error, double allowed, double magnitude) {
    result_.outside += error > allowed ? 1 : 0;
    if (error > result_.absolute.error) result_.absolute = {error, index};
    if (magnitude > 0 && error > result_.relative.error * magnitude) result_.relative = {error / magnitude, index};
    // Where nothing is allowed, the largest error is the worst.
    const double excess = error / std::max(allowed, 0x1p-200);
    if (excess <= worstExcess_) return;
    worstExcess_ = excess;
    result_.worst = index;
  }

  Difference result_;
  double perUnit_;
  double worstExcess_ = 0;
  double ourSquares_ = 0;
  double theirSquares_ = 0;
  double errorSquares_ = 0;
  double products_ = 0;
  double errors_ = 0;
  double excessSquares_ = 0;
};

/// A double cannot tell large integers apart.
template <class T>
void measureIntegers(const Tensor& ours, const Tensor& theirs, Meter& meter) {
  forEachPair<T>(ours, theirs, [&](size_t index, T left, T right) {
    const uint64_t gap = static_cast<uint64_t>(std::max(left, right)) - static_cast<uint64_t>(std::min(left, right));
    meter.add(index, static_cast<double>(left), static_cast<double>(right), static_cast<double>(gap));
  });
}

void measureReals(const Tensor& ours, const Tensor& theirs, Meter& meter) {
  const bool areFloats = ours.dtype() == DType::Float32 && theirs.dtype() == DType::Float32;
  std::array<double, kBlockSize> left;
  std::array<double, kBlockSize> right;
  for (size_t first = 0, size = ours.size(); first < size; first += kBlockSize) {
    const size_t count = std::min(kBlockSize, size - first);
    if (areFloats) {
      meter.addBlock(first, ours.data<float>() + first, theirs.data<float>() + first, count);
      continue;
    }
    readElements<double>(ours, first, {left.data(), count});
    readElements<double>(theirs, first, {right.data(), count});
    meter.addBlock(first, left.data(), right.data(), count);
  }
}

/// Values that are this many powers of two above the median are outliers.
constexpr int kOutlierBins = 10;

/// The root mean square of the values other than zero, if it is quick to see that none is a mask or an outlier.
std::optional<double> magnitudeWithoutOutliers(const Tensor& view) {
  if (view.dtype() != DType::Float32 || view.size() < kBlockSize) return std::nullopt;
  const Tensor tensor = view.rowMajor();
  const std::span<const float> values(tensor.data<float>(), tensor.size());
  const auto [squares, largest] = magnitudesOf(values);
  if (!std::isfinite(squares) || largest < 1e-12) return std::nullopt;
  const size_t nonZero = countAtLeast(values, std::numeric_limits<float>::denorm_min());
  const float leastMedian = std::ldexp(1.0F, std::ilogb(largest) - kOutlierBins);
  if (largest >= 2 && 2 * countAtLeast(values, leastMedian) <= nonZero) return std::nullopt;
  return std::sqrt(squares / static_cast<double>(nonZero));
}

bool isRescaledAlong(const Tensor& ours, const Tensor& theirs, size_t axis, bool mayBeUniform) {
  struct Sums {
    double ours = 0;
    double theirs = 0;
    double products = 0;
  };
  constexpr size_t kLeastEvidence = 4;
  constexpr double kResidue = 1e-7;
  constexpr double kLeastFactor = 1e-2;
  constexpr double kUniform = 1e-5;
  std::vector<Sums> channels(static_cast<size_t>(ours.shape()[axis]));

  const auto run = static_cast<size_t>(elementCount(ours.shape(), axis + 1));
  forEachPair<double>(ours, theirs, [&](size_t index, double left, double right) {
    Sums& sums = channels[index / run % channels.size()];
    sums = {sums.ours + left * left, sums.theirs + right * right, sums.products + left * right};
  });
  size_t proportional = 0;
  size_t scaled = 0;
  double least = kInfinity;
  double most = -kInfinity;
  for (const Sums& sums : channels) {
    if ((sums.ours == 0) != (sums.theirs == 0)) continue;
    if (!(sums.products * sums.products >= sums.ours * sums.theirs * (1 - kResidue))) continue;
    ++proportional;
    if (sums.ours == 0) continue;
    const double factor = sums.products / sums.ours;
    least = std::min(least, factor);
    most = std::max(most, factor);
    scaled += std::abs(factor - 1) > kLeastFactor ? 1 : 0;
  }
  if (!mayBeUniform && channels.size() > 1 && most - least < kUniform * std::abs(most)) return false;
  // A channel of one element is proportional whatever it holds.
  const bool isEvident = ours.size() >= kLeastEvidence * channels.size();
  return (isEvident && proportional == channels.size()) || 2 * scaled > channels.size();
}

}  // namespace

double typicalMagnitude(const Tensor& tensor) {
  // One bin for each power of two that float32 has, counted from the largest value if the dtype has more.
  constexpr int kBins = 256;
  constexpr int kBinOfOne = 127;
  constexpr double kMask = -1e30;
  if (const std::optional<double> magnitude = magnitudeWithoutOutliers(tensor)) return *magnitude;
  double unit = 1;
  if (tensor.dtype() == DType::Float64) {
    double largest = 0;
    forEachValue(tensor, [&](double value) {
      if (std::isfinite(value) && value > kMask) largest = std::max(largest, std::abs(value));
    });
    if (std::isnormal(largest) && (largest > 1e30 || largest < 1e-20)) unit = largest;
  }
  std::array<uint32_t, kBins> counts{};
  std::array<double, kBins> squares{};
  size_t nonZero = 0;
  forEachValue(tensor, [&](double value) {
    if (!(value > kMask && value < kInfinity) || value == 0) return;
    const double scaled = value / unit;
    const uint32_t bin = std::bit_cast<uint32_t>(static_cast<float>(scaled)) >> 23U & 0xFFU;
    ++counts[bin];
    squares[bin] += scaled * scaled;
    ++nonZero;
  });
  int median = 0;
  for (size_t below = counts[0]; 2 * below < nonZero;) below += counts[++median];
  // Probabilities may lie far above their median without being outliers.
  const int last = std::min(std::max(median + kOutlierBins, kBinOfOne), kBins - 1);
  double sum = 0;
  double count = 0;
  for (int bin = 0; bin <= last; ++bin) {
    sum += squares[bin];
    count += counts[bin];
  }
  return count == 0 ? 0 : std::sqrt(sum / count) * unit;
}

Difference measureDifference(const Tensor& ours, const Tensor& theirs, Tolerance tolerance) {
  const double typical = ours.dtype() == DType::Float64 ? typicalMagnitude(ours) : 1;
  Meter meter(tolerance, std::isnormal(typical) ? typical : 1);
  const auto fitsInt64 = [](const Tensor& tensor) {
    return !isFloat(tensor.dtype()) && tensor.dtype() != DType::UInt64;
  };
  const bool isWide = std::max(bytesPerElement(ours.dtype()), bytesPerElement(theirs.dtype())) > 4;
  if (isWide && fitsInt64(ours) && fitsInt64(theirs)) {
    measureIntegers<int64_t>(ours, theirs, meter);
  } else if (isWide && isUnsignedInteger(ours.dtype()) && isUnsignedInteger(theirs.dtype())) {
    measureIntegers<uint64_t>(ours, theirs, meter);
  } else {
    measureReals(ours, theirs, meter);
  }
  Difference difference = meter.finish(ours.size());
  if (difference.size == 0) return difference;
  difference.ours = elementAt<double>(ours, difference.worst);
  difference.theirs = elementAt<double>(theirs, difference.worst);
  return difference;
}

double largestDifference(const std::vector<Tensor>& ours, const std::vector<Tensor>& theirs) {
  if (!std::ranges::equal(ours, theirs, {}, &Tensor::shape, &Tensor::shape)) return kInfinity;
  double largest = 0;
  for (size_t i = 0; i < ours.size(); ++i)
    largest = std::max(largest, measureDifference(ours[i].rowMajor(), theirs[i].rowMajor(), {}).absolute.error);
  return largest;
}

Tensor subtractTensors(const Tensor& ours, const Tensor& theirs) {
  const auto isWide = [](DType dtype) { return dtype != DType::Float32 && bytesPerElement(dtype) >= 4; };
  std::vector<double> gaps(ours.size());
  forEachPair<double>(ours, theirs, [&](size_t index, double left, double right) {
    gaps[index] = areEqual(left, right) ? 0 : right - left;
  });
  return tensorOf(isWide(ours.dtype()) || isWide(theirs.dtype()) ? DType::Float64 : DType::Float32, ours.shape(), gaps);
}

bool isRescaled(const Tensor& ours, const Tensor& theirs, bool mayBeUniform) {
  if (ours.rank() < 2 || ours.size() == 0) return false;
  return isRescaledAlong(ours, theirs, 1, mayBeUniform) || isRescaledAlong(ours, theirs, ours.rank() - 1, mayBeUniform);
}

bool isReordered(const Tensor& ours, const Tensor& theirs, Tolerance tolerance) {
  const auto sorted = [](const Tensor& tensor) {
    std::vector<double> values = elementsOf<double>(tensor);
    std::replace_if(values.begin(), values.end(), [](double value) { return std::isnan(value); }, kInfinity);
    std::sort(values.begin(), values.end());
    return tensorOf(DType::Float64, tensor.shape(), values);
  };
  return measureDifference(sorted(ours), sorted(theirs), tolerance).agrees();
}

}  // namespace relayscope
