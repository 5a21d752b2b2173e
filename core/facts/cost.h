// The arithmetic and bytes that a call asks for, whatever a kernel makes of it. docs/diagnosis.md says how they count.
#pragma once

#include <vector>

#include "core/ir/expr.h"

namespace relayscope {

struct Cost {
  Cost& operator+=(const Cost& other);

  double multiplyAdds = 0;
  double operations = 0;
  double bytesRead = 0;
  double bytesWritten = 0;
  /// False if an operator's arithmetic has no rule, and is left out.
  bool isCounted = true;
};

/// Tuples among the operands and results are flattened.
Cost costOf(const ExprNode& call, const std::vector<Tensor>& operands, const std::vector<Tensor>& results);

}  // namespace relayscope
