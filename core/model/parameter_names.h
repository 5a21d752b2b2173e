// The parameters of a program, by the names that files have for them.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/ir/program.h"

namespace relayscope {

inline std::string_view withoutSigil(std::string_view name) { return name.substr(name.starts_with('%') ? 1 : 0); }

/// Each lookup gives kNoId if there is no such parameter.
class ParameterNames {
 public:
  using Table = std::map<std::string, NodeId, std::less<>>;

  explicit ParameterNames(const Program& program);

  NodeId exactly(std::string_view name) const;
  /// By the name as the printer would write it.
  NodeId prefixed(std::string_view name) const;
  NodeId find(std::string_view name) const;

  const Table& byPrintedName() const { return byPrintedName_; }

 private:
  Table byName_;
  Table byPrintedName_;
};

}  // namespace relayscope
