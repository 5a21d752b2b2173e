// What the interpreter asks of the SIMD kernels. This header alone is used outside the folder, and it includes nothing
// of XNNPACK's, so the core also builds without them.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/ir/expr.h"
#include "core/ir/value.h"

namespace relayscope {

/// How a call can share a pass over memory with its neighbours.
enum class FusionRole : uint8_t {
  None,
  /// Starts a group, and gives its result channels-last.
  Convolution,
  /// Starts a group, and gives its result row-major, so reshapes may follow.
  Product,
  /// Starts or joins a group. If its result is a tuple, the first field is the part that counts.
  Elementwise,
  Reshape,
};

/// One call, or a group in which each member after the first uses an earlier one of its own size.
struct KernelRequest {
  struct Input {
    Type type;
    /// Whether it is the same in every run, so that a packed copy is worth keeping.
    bool fixed;
  };

  struct Member {
    /// A call, or the first field of an Elementwise member.
    const ExprNode* expr;
    /// Indices into the inputs followed by the members.
    std::vector<size_t> operands;
    Type type;
  };

  const Type& typeOf(size_t operand) const {
    return operand < inputs.size() ? inputs[operand].type : members[operand - inputs.size()].type;
  }

  /// All types are static, and have passed the shape rules.
  std::vector<Input> inputs;
  std::vector<Member> members;
  /// The members whose values are wanted.
  std::vector<size_t> outputs;
};

/// A member's value has the same bits whatever group it is computed in.
class FastKernel {
 public:
  virtual ~FastKernel() = default;

  /// Inputs and outputs may have any strides. Returns the name of the kernel that ran, or nothing if these values need
  /// the plain one.
  virtual std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) = 0;
};

class Accelerator {
 public:
  virtual ~Accelerator() = default;

  virtual FusionRole roleOf(const ExprNode& call, std::span<const Type> operands, const Type& result) const = 0;
  /// Null if there is no kernel for it.
  virtual std::unique_ptr<FastKernel> compile(const KernelRequest& request) const = 0;
};

/// Defined in the WebAssembly builds only. The first call starts `threads - 1` workers.
const Accelerator& simdAccelerator(size_t threads);

}  // namespace relayscope
