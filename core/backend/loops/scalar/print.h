// Scalar expressions as text, and text that knows which nodes its lines belong to.
#pragma once

#include "core/backend/loops/scalar/scalar.h"
#include "core/ir/indexed_graph.h"

namespace relayscope::loops {

enum class Notation : uint8_t {
  /// As TVM prints a compute definition: `(p0[(i*2)] + 1f)`.
  Te,
  /// TVMScript, in which a buffer is read through its flat twin: `p0_1[i * 2] + T.float32(1.0)`.
  Script,
};

std::string toText(Scalar scalar, Notation notation);
/// With commas between them.
std::string toText(const std::vector<Scalar>& scalars, Notation notation);

struct Listing {
  void addLine(size_t depth, const std::string& line, const std::vector<NodeId>& nodes = {});

  std::string text;
  uint32_t lineCount = 0;
  /// Counted from 1.
  std::map<NodeId, std::vector<uint32_t>> linesOf;
};

}  // namespace relayscope::loops
