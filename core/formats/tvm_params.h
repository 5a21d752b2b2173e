// TVM's parameter blob, and the tensor record that it shares with the constants in Relay's metadata.
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/tensor.h"
#include "core/formats/input_file.h"

namespace relayscope {

class ByteWriter;

bool looksLikeTvmParams(Bytes file);
NamedTensors readTvmParams(const RangedFile& file);
void appendTvmParams(ByteWriter& out, const NamedTensors& tensors);

Tensor readTvmRecord(Bytes record);
std::vector<uint8_t> writeTvmRecord(const Tensor& tensor);

}  // namespace relayscope
