// Relay text out, in a form that readRelay() turns into an equal module.
#pragma once

#include <string>

#include "core/ir/expr_map.h"
#include "core/model/model.h"

namespace relayscope {

using InferredTypes = ExprMap<Type>;

struct PrintOptions {
  /// If given, `/* ty=... */` comments are printed from it.
  const InferredTypes* types = nullptr;
  /// Whether the `#[metadata]` table with the constants' elements follows.
  bool metadata = true;
  /// If given, it receives the line, from 1, on which each node is defined or each variable declared.
  ExprMap<uint32_t>* lines = nullptr;
};

std::string printRelay(const Module& module, const PrintOptions& options);

/// With pinned shapes as if they had been written, and without what bindings tell.
std::string printModel(const Model& model, bool withTypes, bool withMetadata);

/// The constants that print as `meta[relay.Constant][k]`, in the order of k, without scalars and absent ones.
std::vector<Expr> metaConstants(const Module& module);
std::vector<Tensor> metaTensors(const Model& model);

}  // namespace relayscope
