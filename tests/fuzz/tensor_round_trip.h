// What the tensor files' fuzz targets share: a file is refused with an Error, or survives being written and read again.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "core/base/error.h"
#include "core/formats/tensor_files.h"

namespace relayscope {

inline void requireEqual(const Tensor& left, const Tensor& right) {
  if (left.dtype() != right.dtype() || left.shape() != right.shape()) std::abort();
  if (!std::equal(left.bytes().begin(), left.bytes().end(), right.bytes().begin())) std::abort();
}

inline void fuzzTensorFile(Bytes file, std::string_view format) {
  NamedTensors tensors;
  std::vector<uint8_t> written;
  try {
    tensors = readTensorFile(file);
    written = writeTensorFile(tensors, format);  // Not every name fits every format.
  } catch (const Error&) {
    return;
  }
  NamedTensors again = readTensorFile(written);
  if (again.size() != tensors.size()) std::abort();
  const auto byName = [](const auto& left, const auto& right) { return left.first < right.first; };
  std::sort(tensors.begin(), tensors.end(), byName);
  std::sort(again.begin(), again.end(), byName);
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].first != again[i].first) std::abort();
    requireEqual(tensors[i].second, again[i].second);
  }
}

}  // namespace relayscope
