#include "core/ops/operators.h"

namespace relayscope {

const Registry& operators() {
  static const Registry registry = [] {
    Registry all;
    addTensorOperators(all);
    addNetworkOperators(all);
    addOnnxOperators(all);
    return all;
  }();
  return registry;
}

}  // namespace relayscope
