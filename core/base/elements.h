// Reading and writing the elements of a row-major tensor of any dtype.
//
// Plain kernels compute in one of three wide types and leave the narrowing to these functions, which keeps them from
// being compiled once a dtype. Narrowing follows Relay's `cast`: floats round to nearest even, a float becomes an
// integer by truncation (NaN becomes 0), integers wrap, and bool is "not zero".
#pragma once

#include <concepts>
#include <span>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

template <class T>
concept Wide = std::same_as<T, double> || std::same_as<T, int64_t> || std::same_as<T, uint64_t>;

/// Calls `body(T{})` with the wide type that holds every value of `dtype`: double for floats, uint64_t for uint64, and
/// int64_t for the rest.
template <class Body>
decltype(auto) withWideType(DType dtype, Body&& body) {
  if (isFloat(dtype)) return body(double{});
  if (dtype == DType::UInt64) return body(uint64_t{});
  return body(int64_t{});
}

/// The elements from index `first` on.
template <Wide T>
void readElements(const Tensor& tensor, size_t first, std::span<T> values);
template <Wide T>
void writeElements(const Tensor& tensor, size_t first, std::span<const T> values);

template <Wide T>
std::vector<T> elementsOf(const Tensor& tensor);

template <Wide T>
T elementAt(const Tensor& tensor, size_t index) {
  T value{};
  readElements<T>(tensor, index, {&value, 1});
  return value;
}

template <Wide T>
Tensor tensorOf(DType dtype, Shape shape, const std::vector<T>& values);

template <Wide T>
Tensor scalarOf(DType dtype, T value) {
  return tensorOf<T>(dtype, {}, {value});
}

/// The nearest value that `dtype` holds.
double roundTo(DType dtype, double value);

/// Truncates, with NaN as 0 and the extremes for what is out of range.
int64_t truncateToInteger(double value);

/// The tensor itself if it has that dtype already.
Tensor castTensor(const Tensor& tensor, DType dtype);

}  // namespace relayscope
