// Hugging Face's .safetensors: a JSON header, then every tensor's elements end to end.
#pragma once

#include "core/formats/binary.h"

namespace relayscope {

bool looksLikeSafetensors(Bytes file);
NamedTensors readSafetensors(Bytes file);
void appendSafetensors(ByteWriter& out, const NamedTensors& tensors);

}  // namespace relayscope
