// Numeric literals.
#pragma once

#include <optional>
#include <string_view>

#include "core/base/tensor.h"
#include "core/import/relay/parse/cursor.h"

namespace relayscope::text {

struct Number {
  /// Without the suffix.
  std::string_view digits;
  std::optional<DType> suffix;
  double real = 0;
  /// If it is written without a point or an exponent, and fits.
  std::optional<int64_t> whole;
};

bool seesNumber(const Cursor& cursor);
Number readNumber(Cursor& cursor);

/// TVM prints six digits, so "3.40282e+38" stands for the largest float32, and so on for other dtypes.
std::optional<double> limitPrintedAs(std::string_view digits);

/// Nothing if `dtype` is an integer type that cannot hold the number.
std::optional<Tensor> scalarFrom(const Number& number, DType dtype);

}  // namespace relayscope::text
