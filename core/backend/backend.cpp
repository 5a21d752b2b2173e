#include "core/backend/backend.h"

namespace relayscope {

std::string_view runLoaded(Kernel& kernel, std::span<const Value> inputs, std::span<Value> outputs) {
  std::vector<Value> loaded;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].isTensor() || !inputs[i].tensor().isDeferred() || kernel.takesDeferred(i)) continue;
    if (loaded.empty()) loaded.assign(inputs.begin(), inputs.end());
    loaded[i] = inputs[i].tensor().loaded();
  }
  return kernel.run(loaded.empty() ? inputs : loaded, outputs);
}

}  // namespace relayscope
