#include "core/import/relay/upgrade/readings.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/ops/operators.h"

namespace relayscope::text {
namespace {

using Values = Readings::Values;

constexpr const char* kMode = "coordinate_transformation_mode";

std::string textOr(const Attributes& attributes, std::string_view name, const std::string& fallback) {
  const Attribute* value = findAttribute(attributes, name);
  return value != nullptr && value->kind == Attribute::Kind::String ? value->text : fallback;
}

int64_t extentOr(const Attributes& attributes, std::string_view name, int64_t fallback) {
  const Attribute* value = findAttribute(attributes, name);
  const bool usable = value != nullptr && value->kind == Attribute::Kind::Integer;
  return usable && value->whole > 0 && value->whole <= INT32_MAX ? value->whole : fallback;
}

/// Of exchanging two axes.
Values effectOfSwap(int64_t one, int64_t other) {
  if (one == kAnyExtent || other == kAnyExtent) return Values::DependOnShapes;
  return one == 1 && other == 1 ? Values::Same : Values::Differ;
}

/// Through 0.7 it had no attributes and always transposed its second operand.
std::optional<Readings> batchMatmul(const Attributes& attributes, const CallShapes& shapes) {
  if (findAttribute(attributes, "transpose_a") || findAttribute(attributes, "transpose_b")) return std::nullopt;
  const auto extent = [](const Shape& shape, size_t axis) { return shape.size() == 3 ? shape[axis] : kAnyExtent; };
  const auto fits = [&](size_t summed, size_t kept) {
    return extentsAgree(extent(shapes.first, 2), extent(shapes.second, summed)) &&
           extentsAgree(extent(shapes.result, 2), extent(shapes.second, kept));
  };
  return Readings{{releasesThrough(7),
                   "through TVM 0.7 it transposes its second operand",
                   {{"transpose_b", Attribute::flag(true)}},
                   fits(2, 1)},
                  {releasesFrom(8), "from TVM 0.8 it does not transpose it", {}, fits(1, 2)},
                  effectOfSwap(extent(shapes.second, 1), extent(shapes.second, 2))};
}

/// The kernel's letters I and O were swapped in meaning through 0.7, or in one and three dimensions through 0.11. The
/// default was spelt OI through 0.11, so only in two dimensions has it ever meant that.
std::optional<Readings> transposedConvolution(std::string_view name, const Attributes& attributes,
                                              const CallShapes& shapes) {
  const std::string_view spatial = contains(name, "1d") ? "W" : contains(name, "2d") ? "HW" : "DHW";
  const bool written = findAttribute(attributes, "kernel_layout") != nullptr;
  const std::string layout = textOr(attributes, "kernel_layout", concat("IO", spatial));
  const std::string dataLayout = textOr(attributes, "data_layout", concat("NC", spatial));
  // Groups and blocks came into these layouts after the letters had become literal.
  if ((!written && spatial != "HW") || layout.size() != spatial.size() + 2) return std::nullopt;
  const std::string swapped = withChannelsSwapped(layout);
  const int64_t inputs = extentAlong(shapes.first, dataLayout, 'C');
  const int64_t outputs = extentOr(attributes, "channels", kAnyExtent);
  const int64_t perGroup = outputs == kAnyExtent ? kAnyExtent : outputs / extentOr(attributes, "groups", 1);
  const auto fits = [&](const std::string& letters) {
    return extentsAgree(inputs, extentAlong(shapes.second, letters, 'I')) &&
           extentsAgree(perGroup, extentAlong(shapes.second, letters, 'O'));
  };
  const int last = written && spatial == "HW" ? 7 : 11;
  const Releases older = written ? releasesThrough(last) : releasesBetween(8, last);
  Readings readings{
      {older,
       concat(written ? "through TVM 0." : "in TVM 0.8 to 0.", last, " its kernel is laid out as ", swapped),
       {{"kernel_layout", Attribute::string(swapped)}},
       fits(swapped)},
      {kAllReleases & ~older,
       concat(written ? "" : "through TVM 0.7 and ", "from TVM 0.", last + 1, " it is laid out as ", layout),
       {},
       fits(layout)},
      effectOfSwap(extentAlong(shapes.second, layout, 'I'), extentAlong(shapes.second, layout, 'O'))};
  // On channels-first data the old kernels took the inputs first whatever the letters, which only the types followed.
  if (written && layout == concat("IO", spatial) && dataLayout == concat("NC", spatial)) readings.values = Values::Same;
  return readings;
}

/// Which of `in` positions a nearest neighbour takes for position `at` of `out`.
using Pick = int64_t (*)(int64_t at, int64_t in, int64_t out);

int64_t floored(int64_t at, int64_t in, int64_t out) { return at * in / out; }
int64_t rounded(int64_t at, int64_t in, int64_t out) { return std::min((2 * at * in + out) / (2 * out), in - 1); }
int64_t roundedFromCentres(int64_t at, int64_t in, int64_t out) { return (2 * at + 1) * in / (2 * out); }
int64_t roundedFromCorners(int64_t at, int64_t in, int64_t out) {
  return out == 1 ? 0 : (2 * at * (in - 1) + out - 1) / (2 * (out - 1));
}

/// Whether a nearest neighbour that picks so differs from one that floors. Without `pick` the method interpolates, and
/// the modes agree only where nothing is resized or there is one value to spread.
Values effectOfMode(const Attributes& attributes, const Shape& data, std::string_view spatial, Pick pick) {
  constexpr int64_t kLongestAxis = 1 << 14;
  const std::string layout = textOr(attributes, "layout", concat("NC", spatial));
  const Attribute* size = findAttribute(attributes, "size");
  if (size == nullptr || size->items.size() != spatial.size()) return Values::Differ;
  for (size_t axis = 0; axis < spatial.size(); ++axis) {
    const int64_t in = extentAlong(data, layout, spatial[axis]);
    const int64_t out = size->items[axis].whole;
    if (in == 1 || in == out) continue;
    if (pick == nullptr || in == kAnyExtent || std::max(in, out) > kLongestAxis) return Values::Differ;
    for (int64_t at = 0; at < out; ++at) {
      if (pick(at, in, out) != floored(at, in, out)) return Values::Differ;
    }
  }
  return Values::Same;
}

bool isNearest(const Attributes& attributes) { return textOr(attributes, "method", "") == "nearest_neighbor"; }

/// The nearest neighbour of 0.7 leaves out the half pixel that its default mode names.
std::optional<Readings> resize(const Attributes& attributes, const Shape& data) {
  if (findAttribute(attributes, kMode) != nullptr) return std::nullopt;
  const bool nearest = isNearest(attributes);
  const char* mode = nearest ? "asymmetric" : "half_pixel";
  return Readings{{releasesThrough(6),
                   "in TVM 0.6 its coordinates are align_corners",
                   {{kMode, Attribute::string("align_corners")}}},
                  {releasesFrom(7), concat("in TVM 0.7 they are ", mode), {{kMode, Attribute::string(mode)}}},
                  effectOfMode(attributes, data, "HW", nearest ? roundedFromCorners : nullptr)};
}

/// `rounding_method` came in 0.8, with rounding as its default, and `roi` in 0.9.
std::optional<Readings> resizeVolume(const Attributes& attributes, const Shape& data) {
  const std::string mode = textOr(attributes, kMode, "half_pixel");
  if (!isNearest(attributes) || !isListed(mode, "half_pixel asymmetric")) return std::nullopt;
  if (findAttribute(attributes, "rounding_method") || findAttribute(attributes, "roi")) return std::nullopt;
  return Readings{{releasesThrough(7),
                   "in TVM 0.7 it floors asymmetric coordinates",
                   {{kMode, Attribute::string("asymmetric")}, {"rounding_method", Attribute::string("floor")}}},
                  {releasesFrom(8), concat("from TVM 0.8 it rounds ", mode, " coordinates")},
                  effectOfMode(attributes, data, "DHW", mode == "half_pixel" ? roundedFromCentres : rounded)};
}

bool isTransposedConvolution(std::string_view name) {
  return is(operators().find(name), CostRule::TransposedConvolution);
}

}  // namespace

std::string withChannelsSwapped(std::string layout) {
  for (char& letter : layout) letter = letter == 'I' ? 'O' : letter == 'O' ? 'I' : letter;
  return layout;
}

int64_t extentAlong(const Shape& shape, std::string_view layout, char axis) {
  const size_t index = layout.find(axis);
  return shape.size() == layout.size() && index != kNowhere ? shape[index] : kAnyExtent;
}

bool hasReadings(std::string_view name) {
  return isTransposedConvolution(name) || isListed(name, "nn.batch_matmul image.resize image.resize3d");
}

std::optional<Readings> readingsOf(std::string_view name, const Attributes& attributes, const CallShapes& shapes) {
  if (name == "nn.batch_matmul") return batchMatmul(attributes, shapes);
  if (name == "image.resize") return resize(attributes, shapes.first);
  if (name == "image.resize3d") return resizeVolume(attributes, shapes.first);
  return isTransposedConvolution(name) ? transposedConvolution(name, attributes, shapes) : std::nullopt;
}

std::string describeChoice(const Readings& readings) {
  return concat("the text does not show which release of TVM printed it, and the call has two readings: ",
                readings.older.meaning, "; ", readings.newer.meaning, ". ", kAskForRelease);
}

}  // namespace relayscope::text
