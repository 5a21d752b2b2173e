// Which nodes must stay where they are, because evaluating them touches a reference.
#pragma once

#include <vector>

#include "core/passes/survey.h"

namespace relayscope {

/// For each node, whether evaluating it may come to evaluate one that `isEffect` picks, through any calls.
std::vector<bool> findEffects(const Survey& survey, bool (*isEffect)(const ExprNode& node));

inline bool writesReference(const ExprNode& node) { return node.kind == ExprKind::RefWrite; }

/// The nodes that cannot be moved, repeated or left out. Where nothing writes to a reference there are none.
std::vector<bool> findPinned(const Survey& survey);

/// Without the lines that nothing uses, which TVM drops as it parses, but for those that are pinned.
Module withoutUnusedLines(const Module& module);

}  // namespace relayscope
