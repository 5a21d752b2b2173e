// Files of tensors: TVM's .params, NumPy's .npy and .npz, and .safetensors.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/tensor.h"
#include "core/formats/input_file.h"

namespace relayscope {

/// Reads a .params, .npz or .safetensors file, told apart by content. The names are distinct and valid UTF-8.
/// The entries of an .npz file that hold no numbers are passed over, and listed in `skipped`.
NamedTensors readTensorFile(const InputFile& file, std::vector<std::string>* skipped = nullptr);
inline NamedTensors readTensorFile(Bytes file, std::vector<std::string>* skipped = nullptr) {
  return readTensorFile(InputFile(file), skipped);
}

/// For a file of none of those formats.
[[noreturn]] void refuseAsNamedTensors(Bytes file);

/// `format` is "npz", "params" or "safetensors".
std::vector<uint8_t> writeTensorFile(const NamedTensors& tensors, std::string_view format);

Tensor readNpy(Bytes file);
std::vector<uint8_t> writeNpy(const Tensor& tensor);

}  // namespace relayscope
