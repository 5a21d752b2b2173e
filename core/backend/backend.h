// The one interface to the back ends, simd/ and loops/. A run without a back end uses the operators' plain kernels, to
// which a back end also leaves whatever it has no kernel for.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/ir/deduce.h"
#include "core/ir/indexed_graph.h"

namespace relayscope {

/// What timings call an operator's plain kernel.
inline constexpr std::string_view kPlainKernel = "reference";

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

/// One call, a group that the back end's roles allow, or the body of a fused function. By the time that a back end
/// sees it, all types are static and have passed the shape rules. Values are there only where they are small and known.
struct KernelRequest {
  struct Input : Deduction {
    /// Whether it is the same in every run, so that a packed copy is worth keeping.
    bool invariant = false;
    /// Whether it is also a constant that is written in the program.
    bool isLiteral = false;
  };

  /// A call, tuple or field.
  struct Member : Deduction {
    const ExprNode* expr = nullptr;
    std::vector<size_t> operands{};
    NodeId node = kNoId;
  };

  /// Operands and outputs are indices into the inputs followed by the members.
  const Deduction& at(size_t index) const {
    if (index < inputs.size()) return inputs[index];
    return members[index - inputs.size()];
  }

  std::vector<Input> inputs;
  std::vector<Member> members;
  std::vector<size_t> outputs;
};

/// A member's value has the same bits whatever other members it is computed with.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Inputs and outputs may have any strides. Returns the name of the kernel that ran, or nothing if these values need
  /// the plain kernels.
  virtual std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) = 0;
  /// Whether it holds only for the very values of its request, as with a shape that is an operand.
  virtual bool dependsOnValues() const { return false; }
  /// Whether that input may be a deferred tensor.
  virtual bool takesDeferred(size_t /*input*/) const { return false; }
};

/// Runs the kernel, with the deferred inputs that it does not take loaded for that long.
std::string_view runLoaded(Kernel& kernel, std::span<const Value> inputs, std::span<Value> outputs);

class Backend {
 public:
  virtual ~Backend() = default;

  /// Whether it takes a fused function whole. Otherwise it is asked for the groups that `roleOf` allows.
  virtual bool compilesFunctions() const = 0;
  virtual FusionRole roleOf(const ExprNode& call, std::span<const Type> operands, const Type& result) const = 0;
  /// Null if there is no kernel for it.
  virtual std::unique_ptr<Kernel> compile(const KernelRequest& request) const = 0;

  // These kernels take inputs of any shapes.

  /// Its inputs are those of the composite that are not absent.
  virtual std::unique_ptr<Kernel> compileWhole(const Composite& /*composite*/) const { return nullptr; }
  /// For a call that widens weights to float32: a kernel that defers this, for products that read them as they are.
  virtual std::unique_ptr<Kernel> keepStored(const ExprNode& /*call*/) const { return nullptr; }
};

/// `kernels: "fast"`, in the WebAssembly builds only. The first call starts `threads - 1` workers.
const Backend& simdBackend(size_t threads);
/// `kernels: "loops"`: lowers each request to TIR, and evaluates that under our own schedule.
const Backend& loopsBackend();

}  // namespace relayscope
