// TIR compiled for a register machine. Index arithmetic is done in the outermost loop that it can be.
#pragma once

#include "core/backend/loops/evaluate/products.h"
#include "core/backend/loops/tir/function.h"

namespace relayscope::loops {

enum class Code : uint8_t {
  /// These go `number` instructions on, or back.
  Jump,
  JumpUnless,
  /// Adds 1 to `to`, and jumps unless it has reached `a`.
  Repeat,
  Move,
  /// `a + b * number`, for indices.
  AddMultiple,
  /// Element `a` of the buffer in slot `number`. A store writes `b`.
  Load,
  Store,
  /// Whatever `node` says.
  Apply,
  // Short cuts for float32, and for comparing indices.
  LoadSingle,
  StoreSingle,
  AddSingles,
  SubtractSingles,
  MultiplySingles,
  DivideSingles,
  MaximumOfFloats,
  MinimumOfFloats,
  LessWhole,
  LessEqualWhole,
  And,
  /// Entry `number` of the products, whose three first elements are in the registers `to`, `a` and `b`.
  Products,
  /// Entry `number` of the external calls.
  Call,
};

struct Instruction {
  Code code;
  uint32_t to = 0;
  uint32_t a = 0;
  uint32_t b = 0;
  int64_t number = 0;
  const Node* node = nullptr;
};

struct Bytecode {
  std::vector<Instruction> instructions;
  /// At the start, with the constants in them.
  std::vector<Cell> registers;
  std::vector<ProductNest> products;
  std::vector<std::shared_ptr<const ExternalCall>> calls;
};

/// A function that is ready to run.
class Executable {
 public:
  explicit Executable(Function function);

  /// A tensor for each output, given one of the right type for each input.
  std::vector<Tensor> run(const std::vector<Tensor>& inputs) const;

 private:
  Function function_;
  Bytecode bytecode_;
};

Bytecode compileFunction(const Function& function);

}  // namespace relayscope::loops
