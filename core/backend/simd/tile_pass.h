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
  /// Results are stored in `order`, which is empty for row-major.
  TilePass(const TileProgram& program, std::span<const Value> inputs, AxisOrder order);

  /// False if these values need the plain kernels.
  bool isPossible() const { return possible_; }
  /// The flat tensor that a producer fills.
  const Tensor& produced() const { return stored_[0]; }

  /// Runs the program on a range of the result, whose producer has finished with it. Threads may take ranges at once.
  void finish(size_t first, size_t count, size_t thread) const;
  void finishAll() const;

  void collect(std::span<const Value> inputs, std::span<Value> outputs) const;

 private:
  const TileProgram& program_;
  AxisOrder order_;
  size_t size_;
  bool possible_ = true;
  /// By register.
  std::vector<std::optional<TileReader>> readers_;
  std::vector<Tensor> stored_;
  Scratch scratch_;
};

}  // namespace relayscope::simd
