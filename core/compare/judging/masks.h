// Masks, which put a large negative number where a softmax is to give zero. Which number that is makes no difference.
#pragma once

#include <string>
#include <vector>

#include "core/compare/side.h"

namespace relayscope::compare {

class Masks {
 public:
  explicit Masks(const Side& side);

  /// Sets the elements that both sides have masked to zero, so that they neither count as errors nor hide any. Gives a
  /// note if the sides have different numbers there.
  std::string clear(NodeId id, Tensor& ours, Tensor& theirs) const;

  /// The same for the positions of an output that an input such as `attention_mask` turns off. Nobody reads those.
  void clearPadding(Tensor& ours, Tensor& theirs) const;

 private:
  const Side& side_;
  /// By node: whether it may hold a large number that the model states, and that ends, wherever it goes, in a function
  /// that it saturates.
  std::vector<bool> isMask_;
};

}  // namespace relayscope::compare
