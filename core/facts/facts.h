// What a program tells of its tensors beyond their types.
#pragma once

#include <optional>
#include <vector>

#include "core/facts/layout.h"
#include "core/facts/quantization.h"

namespace relayscope {

/// Each kind of fact is worked out for all nodes when it is first asked for, in time linear in the program's size.
class Facts {
 public:
  /// Both must outlive this. `types` has one for each node.
  Facts(const Program& program, const std::vector<Type>& types) : program_(program), types_(types), links_(program) {}
  Facts(const Facts&) = delete;
  Facts& operator=(const Facts&) = delete;

  NodeId makerOf(NodeId id) const { return links_.makerOf(id); }
  const LayoutFacts& layout() { return layout_ ? *layout_ : layout_.emplace(program_, types_, links_); }
  const QuantizationFacts& quantization() {
    return quantization_ ? *quantization_ : quantization_.emplace(program_, types_, links_);
  }

 private:
  const Program& program_;
  const std::vector<Type>& types_;
  Links links_;
  std::optional<LayoutFacts> layout_;
  std::optional<QuantizationFacts> quantization_;
};

}  // namespace relayscope
