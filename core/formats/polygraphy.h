// The JSON that Polygraphy's --save-inputs and --save-outputs write.
#pragma once

#include <string>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// One iteration of one runner.
struct PolygraphyRun {
  /// A file of just one array gives it no name.
  NamedTensors tensors{};
  /// The names of the values that hold no numbers.
  std::vector<std::string> skipped{};
  /// Says which run this is, if the file holds others.
  std::string choice{};
};

bool looksLikePolygraphy(Bytes start);

/// The first iteration, of the runner that is under test. Fails if several are, and their results differ.
PolygraphyRun readPolygraphy(Bytes file);

}  // namespace relayscope
