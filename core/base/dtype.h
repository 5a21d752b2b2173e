// Element types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace relayscope {

enum class DType : uint8_t {
  Bool,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Int8,
  Int16,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
};

constexpr bool isFloat(DType dtype) { return dtype >= DType::Float16; }
constexpr bool isSignedInteger(DType dtype) { return dtype >= DType::Int8 && dtype <= DType::Int64; }
constexpr bool isUnsignedInteger(DType dtype) { return dtype >= DType::UInt8 && dtype <= DType::UInt64; }
constexpr bool isInteger(DType dtype) { return isSignedInteger(dtype) || isUnsignedInteger(dtype); }

size_t bytesPerElement(DType dtype);

/// The extreme finite values. Those of 64-bit integers are rounded.
double lowestValue(DType dtype);
double highestValue(DType dtype);

/// Relay's name for it.
std::string_view toString(DType dtype);
std::optional<DType> parseDType(std::string_view name);
std::vector<std::string> dtypeNames();

}  // namespace relayscope
