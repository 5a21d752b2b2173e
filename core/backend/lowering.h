// What a run asks of the lowered loops. core/backend/loops/ provides them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/ir/program.h"
#include "core/ir/value.h"

namespace relayscope {

/// What is lowered as one kernel: a call, or the body of a fused function.
struct Region {
  static Region ofCall(const Program& program, NodeId call);
  /// Nothing unless the function is `Primitive`, captures nothing, and has only calls, tuples and fields.
  static std::optional<Region> ofFunction(const Program& program, NodeId function);

  /// Each once. A function's parameters come first, and then its constants.
  std::vector<NodeId> inputs;
  std::vector<NodeId> members;
  /// The nodes whose values are wanted, of which the first is the result.
  std::vector<NodeId> outputs;
};

class LoopKernel {
 public:
  virtual ~LoopKernel() = default;

  /// A value for each of the region's outputs. Inputs may have any strides.
  virtual std::vector<Value> run(std::span<const Value> inputs) = 0;

  /// For timings.
  std::string_view name;
  /// Whether it holds only for the very elements that it was made for, as with a shape that is an operand.
  bool dependsOnValues = false;
};

class Lowering {
 public:
  virtual ~Lowering() = default;

  /// Null if there would be no loops, or a shape is not known even now.
  virtual std::unique_ptr<LoopKernel> compile(const Program& program, const Region& region,
                                              std::span<const Value> inputs) const = 0;
};

/// Evaluates a region, remembering its kernel for as long as the inputs' types last.
class LoopSite {
 public:
  LoopSite(const Lowering& lowering, const Program& program, Region region)
      : lowering_(lowering), program_(program), region_(std::move(region)) {}

  /// Nothing where the nodes must be evaluated some other way.
  std::vector<Value> run(std::span<const Value> inputs);

  const Region& region() const { return region_; }
  /// Of the last run, if that gave values.
  std::string_view kernelName() const { return kernelName_; }

 private:
  const Lowering& lowering_;
  const Program& program_;
  Region region_;
  std::vector<Type> inputTypes_;
  std::unique_ptr<LoopKernel> kernel_;
  std::string_view kernelName_;
};

}  // namespace relayscope
