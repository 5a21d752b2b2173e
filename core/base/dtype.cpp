#include "core/base/dtype.h"

#include <array>
#include <limits>

#include "core/base/lists.h"

namespace relayscope {
namespace {

struct Traits {
  std::string_view name;
  size_t bytes;
  double lowest;
  double highest;
};

template <class T>
constexpr Traits traitsOf(std::string_view name) {
  return {name, sizeof(T), static_cast<double>(std::numeric_limits<T>::lowest()),
          static_cast<double>(std::numeric_limits<T>::max())};
}

constexpr std::array<Traits, 13> kTraits = {{
    {"bool", 1, 0, 1},
    traitsOf<uint8_t>("uint8"),
    traitsOf<uint16_t>("uint16"),
    traitsOf<uint32_t>("uint32"),
    traitsOf<uint64_t>("uint64"),
    traitsOf<int8_t>("int8"),
    traitsOf<int16_t>("int16"),
    traitsOf<int32_t>("int32"),
    traitsOf<int64_t>("int64"),
    {"float16", 2, -65504, 65504},
    {"bfloat16", 2, -0x1.fep127, 0x1.fep127},
    traitsOf<float>("float32"),
    traitsOf<double>("float64"),
}};

const Traits& traits(DType dtype) { return kTraits[static_cast<size_t>(dtype)]; }

}  // namespace

size_t bytesPerElement(DType dtype) { return traits(dtype).bytes; }
double lowestValue(DType dtype) { return traits(dtype).lowest; }
double highestValue(DType dtype) { return traits(dtype).highest; }
std::string_view toString(DType dtype) { return traits(dtype).name; }

std::optional<DType> parseDType(std::string_view name) {
  if (name == "uint1") return DType::Bool;
  for (size_t i = 0; i < kTraits.size(); ++i) {
    if (kTraits[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

std::vector<std::string> dtypeNames() {
  return mapped(kTraits, [](const Traits& entry) { return std::string(entry.name); });
}

}  // namespace relayscope
