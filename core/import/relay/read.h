// Relay text in, from UTF-8, however it was pasted.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/module.h"

namespace relayscope {

/// One of the modules in a text, such as a log of passes.
struct ModuleListing {
  /// The words that introduce it, such as the name of a pass, or "".
  std::string title;
  uint32_t firstLine = 0;
  uint32_t lastLine = 0;
};

std::vector<ModuleListing> listModules(Bytes source);

/// `which` counts from 0 in the order of listModules(). Without it the first is read, with a warning if there are more.
/// `tvm` is the release that printed the text, such as "0.7", for calls that it would otherwise leave open.
LoadedModule readRelay(Bytes source, std::optional<size_t> which = std::nullopt, std::string_view tvm = {});

}  // namespace relayscope
