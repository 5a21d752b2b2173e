// ONNX's element types, and its tensors from the model's file or from external data.
#pragma once

#include <optional>
#include <string>

#include "core/base/tensor.h"
#include "core/import/onnx/import.h"
#include "core/import/onnx/read/proto.h"

namespace relayscope::onnx {

/// Nothing for strings, complex numbers, and floats and integers of under 16 and 8 bits.
std::optional<DType> dtypeOf(int64_t elementType);

/// The same, with 4-bit integers held in 8 bits.
std::optional<DType> storedDTypeOf(int64_t elementType);
bool isFourBit(int64_t elementType);

std::string elementTypeName(int64_t elementType);

/// Tells the budget of its file, if it is a 4-bit tensor, that it takes twice as much in memory.
void expectWidening(const TensorProto& proto, const OnnxOptions& files);

/// Fails unless the location of an external tensor stays within the model's folder.
void checkLocation(const TensorProto& proto);

/// For a tensor with a stored dtype. There is no result if its external file is not among `files`.
Tensor readTensor(const TensorProto& proto, const OnnxOptions& files);

}  // namespace relayscope::onnx
