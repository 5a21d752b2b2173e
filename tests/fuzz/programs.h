// What the fuzz targets that run programs share.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

#include "core/formats/binary.h"
#include "core/run/run.h"

namespace relayscope {

[[noreturn]] inline void report(const std::string& what, const std::string& text) {
  std::fprintf(stderr, "%s\n%s\n", what.c_str(), text.c_str());
  std::abort();
}

/// Whether the work was done, and not refused. It is a failure if the refusal says that the fault is ours.
inline bool attempt(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code == ErrorCode::Internal) report("an internal error:", error.message);
    return false;
  }
}

inline bool isSmall(const Type& type) {
  constexpr int64_t kMostElements = 2048;
  if (!type.isTensor()) return std::all_of(type.parts().begin(), type.parts().end(), isSmall);
  int64_t elements = 1;
  for (const int64_t extent : type.shape()) elements *= std::max<int64_t>(extent, 1);
  return elements <= kMostElements;
}

inline bool isSmallAttribute(const Attribute& attribute) {
  constexpr int64_t kLargest = 64;
  return attribute.whole >= -kLargest && attribute.whole <= kLargest &&
         std::all_of(attribute.items.begin(), attribute.items.end(), isSmallAttribute);
}

/// A program may rightly ask for gigabytes or hours, which would only slow the search.
inline bool isQuickToRun(const Model& model) {
  for (NodeId id = 0; id < model.deductions().size(); ++id) {
    const ExprNode& node = model.program().expr(id);
    const Type& type = model.deductions()[id].type;
    if (!isSmall(type)) return false;
    if (node.op == nullptr) continue;
    const bool sizedByValues = node.symbol.starts_with("dyn.") || node.symbol == "arange";
    if (!type.isTensorial() || (sizedByValues && !type.isStatic())) return false;
    const auto isSmallEntry = [](const auto& entry) { return isSmallAttribute(entry.second); };
    if (!std::all_of(node.attributes.begin(), node.attributes.end(), isSmallEntry)) return false;
  }
  return true;
}

}  // namespace relayscope
