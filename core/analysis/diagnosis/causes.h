// Names the reason for a NaN or an infinity, where it is plain.
#pragma once

#include <string_view>

#include "core/analysis/diagnosis/contributors.h"
#include "core/model/model.h"

namespace relayscope {

/// One of the words that docs/diagnosis.md lists.
using Cause = std::string_view;

/// For an element that the call made itself, out of the operands' elements that findContributors() found.
Cause causeOf(const Model& model, NodeId call, std::span<const Value> operands, const Value& result,
              const Element& made, std::span<const Element> contributors, const Backend* backend);

/// For a parameter, a constant or a node that was set, which holds `value`.
Cause causeOfGiven(const Model& model, NodeId id, const Tensor& tensor, double value);

/// Whether the infinities of such a node look deliberate: it is a mask, or a single number in the program.
bool isIntended(const Model& model, NodeId id, const Tensor& tensor);

/// What a harmless infinity was for, going by the call that turned it into a finite value: "mask", "bound" or "unused".
std::string_view purposeOf(const ExprNode& absorber);

}  // namespace relayscope
