// Tells what a file is from its content.
#pragma once

#include <optional>
#include <string>

#include "core/base/buffer.h"

namespace relayscope {

/// For a recognisable file that cannot be read here, a whole message: what it is, and what to do next. Nothing for
/// Relay text, ONNX, tensor files and whatever is unknown.
std::optional<std::string> explainForeignFile(Bytes file);

/// Whether it begins as a .params, .npz, .safetensors or .npy file does, whole or not.
bool looksLikeTensorFile(Bytes file);

}  // namespace relayscope
