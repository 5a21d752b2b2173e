// A model as the code that would build it.
#pragma once

#include <string>

#include "core/model/model.h"

namespace relayscope {

/// A module without imports whose default export is `(relay, constants) => fn`, for our builder.
std::string javaScriptSource(const Model& model);

/// `def build(constants)` on `tvm.relay`. It gives a function, or a module if main uses global functions or data types.
std::string pythonSource(const Model& model);

}  // namespace relayscope
