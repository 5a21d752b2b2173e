#include "core/text/read.h"

#include "core/text/mend/encoding.h"
#include "core/text/parse/parse.h"

namespace relayscope {

std::vector<ModuleListing> listModules(Bytes /*source*/) { return {{"", 1, 1}}; }

LoadedModule readRelay(Bytes source, std::optional<size_t> /*which*/) {
  text::Source decoded = text::decodeText(source);
  text::mendInvisibles(decoded);
  return text::parseRelay(decoded);
}

}  // namespace relayscope
