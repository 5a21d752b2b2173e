// The handle behind a JavaScript Trace, and the ways in which JavaScript names nodes.
#pragma once

#include <memory>
#include <vector>

#include "core/run/trace.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {

struct TraceHandle {
  const Model& model() const { return *trace->plan().model; }

  std::shared_ptr<Trace> trace;
};

/// A name, or an index among the listed nodes.
Target targetFrom(const Model& model, const val& name);
std::vector<NodeId> nodesFrom(const Model& model, const val& names);

}  // namespace relayscope::bindings
