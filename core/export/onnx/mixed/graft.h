// Copies nodes of a float32 model into a model that was converted from it.
#pragma once

#include <vector>

#include "core/export/onnx/mixed/counterparts.h"

namespace relayscope::to_onnx {

using Nodes = std::vector<const Node*>;

struct PairedFiles {
  const File& source;
  const Flow& ours;
  const File& converted;
  const Flow& theirs;
  const Counterparts& counterparts;
};

/// `file` begins as a copy of the converted model. The restored nodes read the best form that there is of each input,
/// and take the place of what made their results. Whatever nothing reads any more is then dropped.
void graft(const PairedFiles& pair, const Nodes& restored, File& file);

}  // namespace relayscope::to_onnx
