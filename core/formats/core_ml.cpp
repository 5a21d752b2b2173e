#include "core/formats/core_ml.h"

#include <protozero/pbf_reader.hpp>

namespace relayscope {

/// A version, a description, perhaps a flag, and then the model, in a field whose number tells its kind.
bool looksLikeCoreMl(Bytes file) {
  constexpr uint32_t kUpdatable = 10;
  constexpr uint32_t kFirstKind = 200;
  using WireType = protozero::pbf_wire_type;
  protozero::pbf_reader fields(reinterpret_cast<const char*>(file.data()), file.size());
  const auto skips = [&](uint32_t number, WireType type) {
    if (fields.tag() != number || fields.wire_type() != type) return false;
    fields.skip();
    return fields.next();
  };
  try {
    if (!fields.next() || !skips(1, WireType::varint) || !skips(2, WireType::length_delimited)) return false;
    if (fields.tag() == kUpdatable && !skips(kUpdatable, WireType::varint)) return false;
    return fields.tag() >= kFirstKind && fields.wire_type() == WireType::length_delimited;
  } catch (const protozero::exception&) {
    return false;
  }
}

}  // namespace relayscope
