// Tells a model's data from its weights.
#pragma once

#include <map>

#include "core/model/model.h"

namespace relayscope {

struct ParameterUse {
  /// By how the program reads it. An adjustment is a bias, a gain, a scale or the like.
  enum class Kind : uint8_t { Data, Weight, Adjustment };

  Kind kind;
  /// Whether the model leaves it to each run, or has only a generated value for it.
  bool isOpen;
  /// Whether it takes the model's data. An embedding's table is read like data too, but is bound.
  bool isInput = false;
};

std::map<NodeId, ParameterUse> usesOf(const Model& model);

}  // namespace relayscope
