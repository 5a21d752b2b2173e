// The names that a model's own file has for its values, as evidence of which value of a second model is which.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/compare/pairing.h"

namespace relayscope::compare {

/// The name that a tensor or a layer had before onnxruntime's quantiser added to it.
std::string_view withoutQuantizerSuffix(std::string_view name);

/// `rules`, with the keys such as `%3` mapped to the tensors of those names in our model's file, where the name would
/// otherwise select a Relay node. Not if some key can only be a node's number, as in what we saved ourselves.
NameRules withNumberLikeTensors(const Side& side, const std::vector<Counterpart>& tensors, NameRules rules);

/// Unlike a NameTable, it knows nothing of Relay's names, such as `%3`, and keeps tensors apart from layers.
class FileNames {
 public:
  explicit FileNames(const Side& side);

  /// Each gives kNoId if there is none. A name is tried as it is, and then without a quantiser's suffix on either side.
  NodeId findTensor(const std::string& name) const { return tensors_.find(name); }
  NodeId findLayer(const std::string& name) const { return layers_.find(name); }
  /// Whether an exporter may have made the tensor's name by counting, as `123`, `val_5` and `/Add_3_output_0` are. So
  /// is
  /// `/Add_output_0`, if there is an `/Add_1_output_0`.
  bool isCounted(std::string_view tensor) const;

 private:
  struct Index {
    void add(const std::string& name, NodeId id);
    NodeId find(const std::string& name) const;

    std::unordered_map<std::string_view, NodeId> exact;
    std::unordered_map<std::string_view, NodeId> stripped;
  };

  Index tensors_;
  Index layers_;
  /// The names without their counters, and whether any of them had one.
  std::unordered_map<std::string_view, bool> counted_;
};

}  // namespace relayscope::compare
