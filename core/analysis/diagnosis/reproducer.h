// Cuts the smallest program that computes a layer or a node, with the values that it had in a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/run/task.h"
#include "core/run/trace.h"

namespace relayscope {

struct Reproducer {
  /// Of the value in the model that it was cut from.
  std::string name;
  /// Relay text, whose result is the node's value.
  std::string text;
  /// One for each of its parameters, by their names there.
  NamedTensors inputs;
  /// What it should give.
  Value result;
  /// If it was asked for: the same program, with its layers, and with those of the inputs bound that were weights.
  std::optional<Model> model{};
};

struct ReproducerRequest {
  std::string name;
  /// Without any, it begins at the layer's inputs.
  std::vector<NodeId> from;
  /// By default the last.
  std::optional<size_t> round;
  /// Whether to cut only the Relay node that has the name, and not its layer. A name such as `%3` asks for that too.
  bool nodes;
  bool wantsModel = false;
};

Task<Reproducer> cutReproducer(const Trace& trace, ReproducerRequest request);

}  // namespace relayscope
