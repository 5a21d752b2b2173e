// Hugging Face's .safetensors: a JSON header, then every tensor's elements end to end.
#pragma once

#include "core/formats/binary.h"
#include "core/formats/input_file.h"

namespace relayscope {

bool looksLikeSafetensors(Bytes file);
NamedTensors readSafetensors(const RangedFile& file);
void appendSafetensors(ByteWriter& out, const NamedTensors& tensors);

}  // namespace relayscope
