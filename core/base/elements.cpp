#include "core/base/elements.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/half.h"
#include "core/base/half_arrays.h"

namespace relayscope {
namespace {

template <class To, class From>
To convert(From value) {
  if constexpr (std::floating_point<From> && std::integral<To>) {
    if (std::same_as<To, uint64_t> && value >= 0x1p63) {
      return static_cast<To>(value < 0x1p64 ? static_cast<uint64_t>(value) : UINT64_MAX);
    }
    return static_cast<To>(truncateToInteger(value));
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here.
  }
}

/// Calls `body(T{})` with the C++ type of a dtype that has one.
template <class Body>
void withNativeType(DType dtype, Body&& body) {
  switch (dtype) {
    case DType::Int8:
      return body(int8_t{});
    case DType::Int16:
      return body(int16_t{});
    case DType::Int32:
      return body(int32_t{});
    case DType::Int64:
      return body(int64_t{});
    case DType::UInt16:
      return body(uint16_t{});
    case DType::UInt32:
      return body(uint32_t{});
    case DType::UInt64:
      return body(uint64_t{});
    case DType::Float32:
      return body(float{});
    case DType::Float64:
      return body(double{});
    default:
      return body(uint8_t{});
  }
}

}  // namespace

int64_t truncateToInteger(double value) {
  if (value >= 0x1p63) return INT64_MAX;
  if (value >= -0x1p63) return static_cast<int64_t>(value);
  return value < 0 ? INT64_MIN : 0;
}

template <Wide T>
void readElements(const Tensor& tensor, size_t first, std::span<T> values) {
  if (isHalf(tensor.dtype())) {
    const auto widen = tensor.dtype() == DType::Float16 ? fromFloat16 : fromBFloat16;
    const uint16_t* stored = tensor.data<uint16_t>() + first;
    for (size_t i = 0; i < values.size(); ++i) values[i] = convert<T>(widen(stored[i]));
    return;
  }
  withNativeType(tensor.dtype(), [&]<class Stored>(Stored) {
    const Stored* stored = tensor.data<Stored>() + first;
    for (size_t i = 0; i < values.size(); ++i) values[i] = convert<T>(stored[i]);
  });
}

template <Wide T>
void writeElements(const Tensor& tensor, size_t first, std::span<const T> values) {
  if (isHalf(tensor.dtype())) {
    const auto narrow = tensor.dtype() == DType::Float16 ? toFloat16 : toBFloat16;
    uint16_t* stored = tensor.data<uint16_t>() + first;
    for (size_t i = 0; i < values.size(); ++i) stored[i] = narrow(static_cast<double>(values[i]));
  } else if (tensor.dtype() == DType::Bool) {
    uint8_t* stored = tensor.data() + first;
    for (size_t i = 0; i < values.size(); ++i) stored[i] = values[i] != 0 ? 1 : 0;
  } else {
    withNativeType(tensor.dtype(), [&]<class Stored>(Stored) {
      Stored* stored = tensor.data<Stored>() + first;
      for (size_t i = 0; i < values.size(); ++i) stored[i] = convert<Stored>(values[i]);
    });
  }
}

template <Wide T>
std::vector<T> elementsOf(const Tensor& tensor) {
  std::vector<T> values(tensor.size());
  readElements<T>(tensor.rowMajor(), 0, values);
  return values;
}

template <Wide T>
Tensor tensorOf(DType dtype, Shape shape, const std::vector<T>& values) {
  Tensor tensor = Tensor::uninitialized(dtype, std::move(shape));
  if (tensor.size() != values.size()) {
    fail(ErrorCode::Internal, values.size(), " values cannot fill the shape ", tensor.shape());
  }
  writeElements<T>(tensor, 0, values);
  return tensor;
}

double roundTo(DType dtype, double value) {
  if (dtype == DType::Float16) return fromFloat16(toFloat16(value));
  if (dtype == DType::BFloat16) return fromBFloat16(toBFloat16(value));
  if (dtype == DType::Bool) return value != 0 ? 1 : 0;
  withNativeType(dtype, [&]<class Stored>(Stored) { value = static_cast<double>(convert<Stored>(value)); });
  return value;
}

Tensor castTensor(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  const Tensor source = tensor.rowMajor();
  Tensor result = Tensor::uninitialized(dtype, tensor.shape());
  if (isHalf(source.dtype()) && dtype == DType::Float32) {
    widenHalves(source.dtype(), source.data<uint16_t>(), result.data<float>(), source.size());
    return result;
  }
  if (source.dtype() == DType::Float32 && isHalf(dtype)) {
    narrowToHalves(dtype, source.data<float>(), result.data<uint16_t>(), source.size());
    return result;
  }
  withWideType(tensor.dtype(), [&]<class T>(T) {
    std::array<T, 512> chunk;
    for (size_t first = 0; first < source.size(); first += chunk.size()) {
      const std::span<T> values(chunk.data(), std::min(chunk.size(), source.size() - first));
      readElements<T>(source, first, values);
      writeElements<T>(result, first, values);
    }
  });
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define RELAYSCOPE_INSTANTIATE(T)                                            \
  template void readElements<T>(const Tensor&, size_t, std::span<T>);        \
  template void writeElements<T>(const Tensor&, size_t, std::span<const T>); \
  template std::vector<T> elementsOf<T>(const Tensor&);                      \
  template Tensor tensorOf<T>(DType, Shape, const std::vector<T>&);
// NOLINTEND(bugprone-macro-parentheses)
RELAYSCOPE_INSTANTIATE(double)
RELAYSCOPE_INSTANTIATE(int64_t)
RELAYSCOPE_INSTANTIATE(uint64_t)

}  // namespace relayscope
