// Works one element of a run out again from its terms.
#pragma once

#include <optional>

#include "core/ops/network/terms.h"
#include "core/run/trace.h"

namespace relayscope {

struct ExplainedElement {
  /// The node whose terms they are. For a layer's result it may be an earlier one of the layer, before the bias.
  NodeId node;
  Terms terms;
  /// In double precision.
  double total;
};

/// Nothing if the node's operator gives no terms, or if they do not give the element, as when it was replaced or has
/// overflowed. Fails for an index outside the tensor. Of a tuple, the element is in the first field.
std::optional<ExplainedElement> explainElement(Trace& trace, NodeId asked, const std::vector<int64_t>& index);

}  // namespace relayscope
