// What all forms of Winograd's method share. Tiles of the image and the filters are transformed into planes, the planes
// are multiplied one by one as matrices, and each tile of the products is transformed back.
#pragma once

#include <functional>
#include <vector>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/simd.h"

namespace relayscope::simd::winograd {

/// With fewer tiles than this, reading the larger transformed weights takes longer than the arithmetic that they save.
inline constexpr size_t kLeastTiles = 12;

class Planes {
 public:
  /// Writes a tile's row of the first plane at `row`, and of each further one `inputStep` words later.
  using TransformInput = std::function<void(size_t tile, float* row)>;
  /// Takes `count` tiles' rows of products from the first plane at `rows`. The planes are `productStep` words apart.
  using TransformOutput = std::function<void(size_t first, size_t count, const float* rows, size_t thread)>;

  /// `depths` has the words in a row of each plane. The first is the largest.
  Planes(std::vector<size_t> depths, size_t outputs, size_t tiles, const Arithmetic& arithmetic);

  /// The padding keeps the planes from falling on the same cache sets.
  size_t inputStep() const { return blockTiles_ * depths_[0] + 16; }
  size_t productStep() const { return blockTiles_ * outputs_ + 16; }

  /// Calls `fill(column, rows)` for each panel, with the place of its first row of weights in each plane.
  Packed pack(const std::function<void(size_t column, float* const* rows)>& fill) const;
  void run(const Packed& weights, const TransformInput& transformInput, const TransformOutput& transformOutput) const;

 private:
  void multiply(const float* rows, size_t count, const float* weights, size_t depth, float* products) const;

  std::vector<size_t> depths_;
  /// Where each plane's panels begin in the packed weights, and where the last one's end.
  std::vector<size_t> starts_ = {0};
  size_t outputs_;
  size_t tiles_;
  size_t blockTiles_;
  const Arithmetic& arithmetic_;
};

/// The result of a 3x3 convolution, cut into squares.
class Squares {
 public:
  /// The part of a square that lies inside the result.
  struct Place {
    size_t pixel;
    size_t height;
    size_t width;
  };

  Squares(const ConvolutionGeometry& geometry, size_t side);

  static bool suit(const ConvolutionGeometry& geometry);

  size_t count() const { return batches_ * down_ * across_; }
  /// The pixels in a row of the result.
  size_t rowPixels() const { return static_cast<size_t>(columns_.output); }

  /// Gives the (side + 2)² pixels that a square reads, row by row, with `zeros` for padding.
  void locateInputs(size_t tile, const float* image, size_t pixelWords, const float* zeros, const float** pixels) const;
  /// Calls `write(i, place)` for `count` squares from `first` on, and reports them to the destination.
  template <class Write>
  void write(size_t first, size_t count, const Destination& destination, size_t thread, const Write& write) const {
    for (size_t i = 0, width = 0; i < count; ++i) {
      const Place place = placeOf(first + i);
      write(i, place);
      width += place.width;
      if (i + 1 < count && (first + i + 1) % across_ != 0) continue;
      for (size_t row = 0; row < place.height; ++row)
        destination.finish((place.pixel + place.width - width + row * rowPixels()) * outputs_, width * outputs_,
                           thread);
      width = 0;
    }
  }

 private:
  Place placeOf(size_t tile) const;

  WindowAxis rows_;
  WindowAxis columns_;
  size_t side_;
  size_t outputs_;
  size_t batches_;
  size_t down_;
  size_t across_;
};

}  // namespace relayscope::simd::winograd
