// Relay text out, in a form that readRelay() turns into an equal module.
#pragma once

#include <string>

#include "core/ir/expr_map.h"
#include "core/ir/module.h"

namespace relayscope {

using InferredTypes = ExprMap<Type>;

struct PrintOptions {
  /// If given, `/* ty=... */` comments are printed from it.
  const InferredTypes* types = nullptr;
  /// Whether the `#[metadata]` table with the constants' elements follows.
  bool metadata = true;
};

std::string printRelay(const Module& module, const PrintOptions& options);

/// The constants that print as `meta[relay.Constant][k]`, in the order of k.
std::vector<Expr> metaConstants(const Module& module);

}  // namespace relayscope
