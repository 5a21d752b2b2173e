// A group's elementwise members as a list of instructions, which are run on one tile after another.
#pragma once

#include <array>
#include <vector>

#include "core/backend/backend.h"
#include "core/backend/simd/tile_loops.h"

namespace relayscope::simd {

struct TileProgram {
  static constexpr size_t kNone = SIZE_MAX;

  /// A tensor from outside the group.
  struct Source {
    size_t input = kNone;
    /// For a value for each channel: how many of the result's axes come after the channels.
    size_t axesAfter = kNone;
    /// For a batch normalisation's factors, `gain / sqrt(input + epsilon)`. The gain may be kNone.
    bool isVariance = false;
    size_t gain = kNone;
    double epsilon = 0;

    bool operator==(const Source&) const = default;
    /// From the group's inputs, in a shape that broadcasts.
    Tensor read(std::span<const Value> inputs) const;
  };

  /// A source's lanes, a producer's result, or an instruction's.
  struct Register {
    Source source;
    /// What a source is broadcast to, or what is stored.
    Type type;
    /// Whether it is one of the group's outputs.
    bool isStored = false;
    /// The tile of scratch memory that it uses otherwise.
    size_t tile = kNone;

    bool isSource() const { return source.input != kNone; }
  };

  struct Instruction {
    /// Null for reading the source of `result`.
    TileFunction function;
    size_t operandCount;
    std::array<size_t, kMostOperands> operands;
    size_t result;
    double low;
    double high;

    std::span<const size_t> used() const { return {operands.data(), operandCount}; }
  };

  struct Output {
    size_t source;
    Type type;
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
  /// The stored register whose memory the producer can fill, or kNone if it needs its own.
  size_t producedIn = kNone;
};

}  // namespace relayscope::simd
