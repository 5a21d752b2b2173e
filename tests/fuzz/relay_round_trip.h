// What the text's fuzz targets share: text is refused with an Error, or it prints, reads back the same, and runs.
#pragma once

#include "core/export/relay/print.h"
#include "core/import/relay/read.h"
#include "tests/fuzz/programs.h"

namespace relayscope {

/// Printing numbers the nodes and settles names, so it is from the first printout on that nothing may change.
inline void requireStablePrinting(const Module& module) {
  const std::string printed = printRelay(module, {});
  try {
    const std::string again = printRelay(readRelay(asBytes(printed)).module, {});
    if (again != printed) report("the printout reads back as another:\n" + again, printed);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Limit) report(concat("line ", error.place.line, ": ", error.message), printed);
  }
}

inline void fuzzRelayText(Bytes text) {
  constexpr double kMilliseconds = 20;
  attempt([&] {
    const size_t count = listModules(text).size();
    LoadedModule loaded = readRelay(text, count > 1 ? count - 1 : 0);
    PlanCache plans((Model(loaded)));
    requireStablePrinting(loaded.module);
    if (isQuickToRun(plans.model())) Run(plans, {.fill = 1}).advance(kMilliseconds);
  });
}

}  // namespace relayscope
