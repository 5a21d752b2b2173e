// What the scalar operations mean, for every dtype. Each result is rounded or wrapped to its own dtype.
#pragma once

#include <string_view>

#include "core/backend/loops/scalar/scalar.h"
#include "core/base/elements.h"

namespace relayscope::loops {

template <Wide T>
Cell cellOf(T value) {
  if constexpr (std::same_as<T, double>) {
    return {.real = value};
  } else {
    return {.whole = static_cast<int64_t>(value)};
  }
}

template <Wide T>
T valueOf(Cell cell) {
  if constexpr (std::same_as<T, double>) {
    return cell.real;
  } else {
    return static_cast<T>(cell.whole);
  }
}

Cell readCell(const Tensor& tensor, size_t position);
void writeCell(const Tensor& tensor, size_t position, Cell cell);
Cell castCell(Cell cell, DType from, DType to);

/// For a node from Op::Cast on. Fails for an integer division by zero.
Cell applyOperation(const Node& node, Cell left, Cell right);

/// A function of one float, by TIR's name for it. Integers go through float64.
Scalar intrinsic(std::string_view name, Scalar value);
bool isIntrinsic(std::string_view name);

}  // namespace relayscope::loops
