// Patterns of sums and products, matched as by TVM: either operand may come first, and the first fit is final.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "core/ir/expr.h"

namespace relayscope {

struct Captures {
  static constexpr std::string_view kLetters = "xyabc";

  /// Null for a letter that the fitting alternative lacks.
  const Expr& operator[](char letter) const { return named[kLetters.find(letter)]; }

  std::array<Expr, kLetters.size()> named{};
  /// The sums and products that were matched, but for the root.
  std::vector<Expr> inner{};
};

/// A pattern is in prefix notation: "*+xab" is (x + a) * b. `x` and `y` are any expressions, and `a`, `b` and `c` are
/// constants; a letter is the same node wherever it stands. `|` parts alternatives, and a digit is one of `parts`.
std::optional<Captures> matchPattern(const Expr& root, std::string_view pattern,
                                     std::span<const std::string_view> parts = {});

}  // namespace relayscope
