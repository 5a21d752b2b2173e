// Filling in type variables from the types that stand in their place.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ir/type.h"

namespace relayscope {

class Instantiation {
 public:
  explicit Instantiation(const std::vector<std::string>& variables);

  /// Learns what the variables in `generic` are from an `actual` type that agrees with it.
  void match(const Type& generic, const Type& actual);

  /// A variable that nothing matched becomes Unknown.
  Type apply(const Type& generic) const;

 private:
  std::map<std::string, Type> learnt_;
};

}  // namespace relayscope
