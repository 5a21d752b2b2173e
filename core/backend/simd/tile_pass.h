// One run of a tile program.
#pragma once

#include <optional>
#include <vector>

#include "core/backend/simd/parallel.h"
#include "core/backend/simd/tile_program.h"
#include "core/backend/simd/tile_reader.h"

namespace relayscope::simd {

class TilePass {
 public:
  /// Results are stored in `order`, which must outlive the pass.
  TilePass(const TileProgram& program, std::span<const Value> inputs, const AxisOrder& order);

  /// The dense array that a producer fills.
  float* produced() const { return reinterpret_cast<float*>(places_[0].data); }

  /// Runs the program on a range of the result, whose producer has finished with it. Threads may take ranges at once.
  void finish(size_t first, size_t count, size_t thread) const;
  void finishAll() const;

  void collect(std::span<const Value> inputs, std::span<Value> outputs) const;

 private:
  /// Where a register's lanes are, if not in its tile.
  struct Place {
    void store(Tensor tensor);

    std::optional<TileReader> reader;
    Tensor stored;
    uint8_t* data = nullptr;
    size_t width = 0;
  };

  const TileProgram& program_;
  const AxisOrder& order_;
  size_t size_;
  /// By register.
  std::vector<Place> places_;
  Scratch scratch_;
};

}  // namespace relayscope::simd
