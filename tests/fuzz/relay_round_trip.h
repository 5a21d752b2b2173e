// What the text's fuzz targets share: text is refused with an Error, or it prints, reads back the same, and runs.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "core/run/run.h"
#include "core/text/print.h"
#include "core/text/read.h"

namespace relayscope {

inline Bytes bytesOf(const std::string& text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

[[noreturn]] inline void report(const std::string& what, const std::string& text) {
  std::fprintf(stderr, "%s\n%s\n", what.c_str(), text.c_str());
  std::abort();
}

/// Printing numbers the nodes and settles names, so it is from the first printout on that nothing may change.
inline void requireStablePrinting(const Module& module) {
  const std::string printed = printRelay(module, {});
  try {
    const std::string again = printRelay(readRelay(bytesOf(printed)).module, {});
    if (again != printed) report("the printout reads back as another:\n" + again, printed);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Limit) report(concat("line ", error.place.line, ": ", error.message), printed);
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
  for (NodeId id = 0; id < model.facts().size(); ++id) {
    const ExprNode& node = model.program().expr(id);
    const Type& type = model.facts()[id].type;
    if (!isSmall(type)) return false;
    if (node.op == nullptr) continue;
    const bool sizedByValues = node.symbol.starts_with("dyn.") || node.symbol == "arange";
    if (!type.isTensorial() || (sizedByValues && !type.isStatic())) return false;
    const auto isSmallEntry = [](const auto& entry) { return isSmallAttribute(entry.second); };
    if (!std::all_of(node.attributes.begin(), node.attributes.end(), isSmallEntry)) return false;
  }
  return true;
}

inline void fuzzRelayText(Bytes text) {
  constexpr double kMilliseconds = 20;
  try {
    const size_t count = listModules(text).size();
    LoadedModule loaded = readRelay(text, count > 1 ? count - 1 : 0);
    PlanCache plans((Model(loaded)));
    requireStablePrinting(loaded.module);
    if (isQuickToRun(plans.model())) Run(plans, {.fill = 1}).advance(kMilliseconds);
  } catch (const Error& error) {
    if (error.code == ErrorCode::Internal) report(error.message, {text.begin(), text.end()});
  }
}

}  // namespace relayscope
