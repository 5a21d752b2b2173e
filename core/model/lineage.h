// What the nodes of a derived model remember of the model that was loaded.
#pragma once

#include <vector>

#include "core/model/model.h"

namespace relayscope {

/// The source nodes that a node came from. In a model as it was loaded, that is the node itself.
std::vector<SourceNode> sourcesOf(const Model& model, NodeId id);

/// The model's module in nodes of its own, each with its sources, whose origins may be changed freely. Parameters have
/// the types that pins and bindings gave them. `copies`, if given, receives the copy of each node, by its id.
Module workingCopy(const Model& model, std::vector<Expr>* copies = nullptr);

/// Says that `heir` has the value that `replaced` had, so it answers to the same names. A variable or a constant takes
/// only the sources.
void inherit(const Expr& heir, const Expr& replaced);

/// Says that `node` does some of the work of `source`, but has another value.
void creditSources(const Expr& node, const Expr& source);

/// Fills in what a pass left unsaid: a node that has gone is credited to the one that took its user's place, and a new
/// node to its user's sources.
void completeSources(const Module& before, const Module& after);

}  // namespace relayscope
