// What a kernel or a group of nodes computes, in terms that survive a compiler's passes.
#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/expr.h"

namespace relayscope::compare {

struct Work {
  /// From the name of a fused function, such as "tvmgen_default_fused_nn_conv2d_add_1".
  static Work ofKernel(std::string_view name);
  static Work of(const ExprNode& node);

  void add(const Work& other);
  /// Whether it only moves or converts elements.
  bool isTrivial() const { return products.empty() && functions.empty() && arithmetic.empty(); }
  size_t size() const { return products.size() + functions.size() + arithmetic.size(); }

  // Each list is sorted.

  /// Convolutions and products, which no pass adds or removes.
  std::vector<std::string> products{};
  /// Activations, pools and the like, which stay unless they are part of something that is lowered.
  std::vector<std::string> functions{};
  /// Sums and factors, which are folded and regrouped.
  std::vector<std::string> arithmetic{};
  /// The operators as they are named.
  std::vector<std::string> operators{};
  /// Whether it changes the order of axes.
  bool permutes = false;
  /// Whether it has an operator that a compiler turns into others that cannot be foreseen.
  bool isComposite = false;
  /// Whether its name was cut short, so that it does more than is listed.
  bool isTruncated = false;
};

/// How unlike two pieces of work are. Earlier members count for more.
struct WorkDistance {
  auto operator<=>(const WorkDistance&) const = default;

  size_t products = 0;
  size_t functions = 0;
  size_t arithmetic = 0;
  size_t operators = 0;
};

WorkDistance distanceBetween(const Work& ours, const Work& theirs);

/// Whether the two must have the same value, if they have the same inputs and neither is faulty.
bool isSameWork(const Work& ours, const Work& theirs);

}  // namespace relayscope::compare
