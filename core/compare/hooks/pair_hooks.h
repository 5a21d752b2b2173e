// Pairs the tensors that PyTorch's forward hooks saved, by the paths of their modules.
#pragma once

#include <set>
#include <vector>

#include "core/compare/files/likeness.h"
#include "core/compare/hooks/paths.h"
#include "core/compare/pairing.h"

namespace relayscope::compare {

/// What a file's key is if it is taken as a name of ours.
struct NamedAs {
  /// kNoId if it names nothing.
  NodeId node = kNoId;
  bool isExact = false;
  /// By the user, or because it is an input or a weight.
  bool isSettled = false;
};

class HookedFile {
 public:
  /// `names` has an item for each tensor.
  HookedFile(const Gauge& gauge, const std::vector<Counterpart>& tensors, const std::vector<NamedAs>& names);

  /// Whether a tensor goes by its module, though its key may be a name of ours too: the newer exporter calls the result
  /// of the first Linear "linear", whatever the module of that name is.
  bool takes(size_t index) const { return takes_[index]; }

  /// Pairs the tensors that it takes, after those that go by name. It gives back those that it knows nothing of.
  std::vector<Counterpart> pair(Pairing& pairing) const;

 private:
  /// From the tensor to the nearest of its module's results.
  double distanceByModule(size_t index) const;
  bool isOfHooks(const std::vector<NamedAs>& names) const;

  const Gauge& gauge_;
  const Side& side_;
  const std::vector<Counterpart>& tensors_;
  ModuleTree tree_;
  std::vector<ModulePath> paths_;
  std::vector<bool> takes_;
  std::set<NodeId> settled_;
  bool isOfHooks_ = false;
};

}  // namespace relayscope::compare
