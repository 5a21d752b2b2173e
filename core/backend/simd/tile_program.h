// A group's elementwise members as a list of instructions, which are run on one tile after another.
#pragma once

#include <functional>
#include <vector>

#include "core/backend/backend.h"
#include "core/backend/simd/tile_functions.h"

namespace relayscope::simd {

struct TileProgram {
  static constexpr size_t kNone = SIZE_MAX;

  /// A tensor from outside the group, a producer's result, or an instruction's.
  struct Register {
    /// For a tensor from outside: makes it from the group's inputs, or gives none if these values need the plain
    /// kernels.
    std::function<Tensor(std::span<const Value>)> read;
    /// The shape that it is broadcast to.
    Shape shape;
    /// Whether it is one of the group's outputs.
    bool isStored = false;
    /// The tile of scratch memory that it uses otherwise.
    size_t tile = kNone;
  };

  struct Instruction {
    const TileFunction* function;
    std::vector<size_t> operands;
    size_t result;
    float low = 0;
    float high = 0;
  };

  struct Output {
    size_t source;
    Shape shape;
    /// For a tuple: the inputs that are its further fields.
    std::vector<size_t> passedInputs;
  };

  /// If `hasProducer`, the first member is computed elsewhere, into register 0.
  TileProgram(const KernelRequest& request, bool hasProducer);

  bool hasProducer;
  std::vector<Register> registers;
  std::vector<Instruction> instructions;
  std::vector<Output> outputs;
  size_t tileCount = 0;
};

/// Whether a call can be a member.
bool isElementwise(const ExprNode& call, std::span<const Type> operands, const Type& result);

}  // namespace relayscope::simd
