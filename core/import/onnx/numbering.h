// Keeps `%3` the same tensor in two imports of one model, since links and saved work name nodes by number.
#pragma once

#include "core/ir/module.h"

namespace relayscope::onnx {

/// Gives each node of `module` the number of its counterpart in `numbered`, and keeps the other numbers from use.
void borrowNumbers(const Module& module, const Module& numbered);

}  // namespace relayscope::onnx
