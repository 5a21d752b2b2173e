// Copies each tensor's elements once, from wherever ONNX keeps them.
#include "core/import/onnx/read/tensors.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "core/base/error.h"
#include "core/base/stored.h"
#include "core/formats/binary.h"
#include "core/import/onnx/read/wire.h"

namespace relayscope::onnx {
namespace {

constexpr int64_t kUInt4 = 21;
constexpr int64_t kInt4 = 22;

/// By ONNX's numbers. Those that Relay has go by Relay's names.
constexpr std::array<std::string_view, 27> kElementTypes = {
    "undefined", "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
    "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
    "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
    "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"};

template <class... Parts>
[[noreturn]] void failTensor(const TensorProto& proto, const Parts&... parts) {
  fail(ErrorCode::File, "the ONNX tensor \"", proto.name, "\" ", parts...);
}

uint64_t parseSize(const TensorProto& proto, std::string_view digits, uint64_t fallback) {
  if (digits.empty()) return fallback;
  uint64_t value = 0;
  const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (fault != std::errc() || end != digits.data() + digits.size()) {
    failTensor(proto, "gives \"", digits, "\" as the offset or length of its external data");
  }
  return value;
}

void checkSize(const TensorProto& proto, uint64_t found, uint64_t needed) {
  if (found == needed) return;
  failTensor(proto, "has ", found, " bytes of data, but ", elementTypeName(proto.elementType), " of shape ", proto.dims,
             " takes ", needed);
}

uint64_t externalOffset(const TensorProto& proto, const RangedFile& file, uint64_t needed) {
  const uint64_t offset = parseSize(proto, proto.offset, 0);
  const uint64_t length = parseSize(proto, proto.length, needed);
  if (offset > file.size || length > file.size - offset) {
    failTensor(proto, "takes ", length, " bytes at offset ", offset, " of the external data file \"", proto.location,
               "\", which is outside its ", file.size, " bytes; the file is cut short or belongs to another model");
  }
  checkSize(proto, length, needed);
  return offset;
}

/// Calls `take` with the little-endian bytes of the elements in the lists float_data, int32_data and so on.
template <class Take>
void forEachListedRun(const TensorProto& proto, DType dtype, Take&& take) {
  const size_t width = bytesPerElement(dtype);
  const bool fixed = dtype == DType::Float32 || dtype == DType::Float64;
  uint32_t list = 5;
  if (fixed) list = dtype == DType::Float32 ? 4 : 10;
  if (dtype == DType::Int64) list = 7;
  if (dtype == DType::UInt32 || dtype == DType::UInt64) list = 11;
  Ints integers;
  for (Fields fields(proto.message, proto.message); fields.next();) {
    if (fields.number() != list) continue;
    if (fixed) {
      take(asBytes(fields.fixed(width)));
      continue;
    }
    integers.clear();
    fields.appendIntegers(integers);
    for (int64_t value : integers) {
      if (dtype == DType::Bool) value = value != 0;
      take(Bytes(reinterpret_cast<const uint8_t*>(&value), width));
    }
  }
}

Tensor readStored(const TensorProto& proto, DType dtype, const Shape& shape, const OnnxOptions& files) {
  const uint64_t needed = static_cast<uint64_t>(elementCount(shape)) * bytesPerElement(dtype);
  if (proto.external) {
    const auto file = files.externalData.find(std::string(proto.location));
    if (file == files.externalData.end()) return {};
    return file->second.tensorAt(externalOffset(proto, file->second, needed), dtype, shape);
  }
  if (proto.rawData) {
    const Bytes bytes = asBytes(*proto.rawData);
    checkSize(proto, bytes.size(), needed);
    if (files.outline == nullptr) return Tensor::fromBytes(dtype, shape, bytes);
    return files.outline->tensorAt(bytes, dtype, shape);
  }
  uint64_t found = 0;
  forEachListedRun(proto, dtype, [&](Bytes run) { found += run.size(); });
  checkSize(proto, found, needed);
  Tensor tensor = Tensor::uninitialized(dtype, shape);
  uint8_t* out = tensor.data();
  forEachListedRun(proto, dtype, [&](Bytes run) { out = std::copy(run.begin(), run.end(), out); });
  return tensor;
}

Tensor widenFourBit(const Tensor& pairs, DType dtype, const Shape& shape) {
  Tensor tensor = Tensor::uninitialized(dtype, shape);
  const uint8_t* from = pairs.data();
  const int sign = dtype == DType::Int8 ? 8 : 0;
  const auto widen = [sign](int nibble) { return static_cast<uint8_t>((nibble ^ sign) - sign); };
  const std::span<uint8_t> to(tensor.data(), tensor.size());
  for (size_t i = 0; i < to.size() / 2; ++i) {
    to[2 * i] = widen(from[i] & 15);
    to[2 * i + 1] = widen(from[i] >> 4);
  }
  if (to.size() % 2 != 0) to.back() = widen(from[to.size() / 2] & 15);
  return tensor;
}

Tensor readFourBit(const TensorProto& proto, DType dtype, const OnnxOptions& files) {
  const Tensor pairs = readStored(proto, DType::UInt8, {(elementCount(proto.dims) + 1) / 2}, files);
  if (!pairs) return {};
  const auto widen = [dtype, shape = proto.dims](const Tensor& read) { return widenFourBit(read, dtype, shape); };
  return staysInFile(pairs) ? convertedInFile(pairs, dtype, proto.dims, widen) : widen(pairs);
}

/// Each value has one flat index, or one for each axis.
Tensor readSparse(const TensorProto& proto, const OnnxOptions& files) {
  if (dtypeOf(proto.sparse[1].elementType) != DType::Int64) failTensor(proto, "is sparse but has no int64 indices");
  const Tensor values = readTensor(proto.sparse[0], files);
  const Tensor indices = readTensor(proto.sparse[1], files);
  if (!values || !indices) return {};
  const Shape extents = indices.rank() == 2 ? proto.dims : Shape{elementCount(proto.dims)};
  if (indices.size() != uint64_t{values.size()} * extents.size() || (extents.empty() && values.size() > 1)) {
    failTensor(proto, "has sparse values of shape ", values.shape(), " but indices of shape ", indices.shape());
  }
  Tensor dense = Tensor::zeros(values.dtype(), proto.dims);
  const size_t width = bytesPerElement(dense.dtype());
  const int64_t* index = indices.data<int64_t>();
  for (size_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t extent : extents) {
      if (*index < 0 || *index >= extent) failTensor(proto, "has the sparse index ", *index, ", which is out of range");
      position = position * extent + *index++;
    }
    std::memcpy(dense.data() + position * width, values.data() + i * width, width);
  }
  return dense;
}

}  // namespace

std::string elementTypeName(int64_t elementType) {
  const bool named = elementType >= 0 && elementType < std::ssize(kElementTypes);
  return named ? std::string(kElementTypes[static_cast<size_t>(elementType)]) : concat("type ", elementType);
}

std::optional<DType> dtypeOf(int64_t elementType) { return parseDType(elementTypeName(elementType)); }

bool isFourBit(int64_t elementType) { return elementType == kUInt4 || elementType == kInt4; }

std::optional<DType> storedDTypeOf(int64_t elementType) {
  if (isFourBit(elementType)) return elementType == kInt4 ? DType::Int8 : DType::UInt8;
  return dtypeOf(elementType);
}

void expectWidening(const TensorProto& proto, const OnnxOptions& files) {
  if (!isFourBit(proto.elementType) || std::ranges::any_of(proto.dims, [](int64_t extent) { return extent < 0; }))
    return;
  checkShape(proto.dims);
  const auto external = files.externalData.find(std::string(proto.location));
  const RangedFile* file = files.outline != nullptr ? &files.outline->file() : nullptr;
  if (proto.external) file = external != files.externalData.end() ? &external->second : nullptr;
  if (file != nullptr && file->budget)
    file->budget->expect(std::min<uint64_t>(elementCount(proto.dims) / 2, file->size));
}

void checkLocation(const TensorProto& proto) {
  if (!proto.external) return;
  std::string path = concat('/', proto.location, '/');
  std::replace(path.begin(), path.end(), '\\', '/');
  const bool absolute = path.starts_with("//") || path[2] == ':' || path.find("://") != std::string::npos;
  if (absolute || path.find("/../") != std::string::npos || path.find('\0') != std::string::npos) {
    failTensor(proto, "has its external data at \"", proto.location, "\", which is outside the model's folder");
  }
}

Tensor readTensor(const TensorProto& proto, const OnnxOptions& files) {
  checkLocation(proto);
  if (std::any_of(proto.dims.begin(), proto.dims.end(), [](int64_t extent) { return extent < 0; })) {
    failTensor(proto, "has a negative extent");
  }
  checkShape(proto.dims);
  const DType dtype = *storedDTypeOf(proto.elementType);
  if (!proto.sparse.empty()) return readSparse(proto, files);
  return isFourBit(proto.elementType) ? readFourBit(proto, dtype, files) : readStored(proto, dtype, proto.dims, files);
}

}  // namespace relayscope::onnx
