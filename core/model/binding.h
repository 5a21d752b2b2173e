// Matching the keys of a parameter file to parameters whose names the printer may have changed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ir/program.h"

namespace relayscope {

class Model;

using NamedValues = std::vector<std::pair<std::string, Value>>;
/// From a key to the name of a parameter.
using Renaming = std::map<std::string, std::string>;

struct OfferedKey {
  std::string name;
  /// Unknown for data that will take the type of its parameter.
  Type type;
};

struct Matching {
  /// For each key, its parameter or kNoId.
  std::vector<NodeId> parameters;
  std::vector<std::string> unusedKeys;
  /// One for each match that took a guess.
  Warnings guesses;
};

/// Fails if a tensor does not fit its parameter, if a key is ambiguous, or if there are keys and none matches.
Matching matchKeys(const Model& model, const std::vector<OfferedKey>& keys, const Renaming& renaming);

/// The type that a parameter is declared with, which any value for it must agree with.
const Type& declaredType(const ExprNode& parameter);

}  // namespace relayscope
