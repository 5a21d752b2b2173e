#include "core/ir/expr_builder.h"

#include "core/base/elements.h"

namespace relayscope {

Attribute Setting::value() const {
  switch (kind_) {
    case Kind::Integer:
      return Attribute::integer(integer_);
    case Kind::Real:
      return Attribute::real(real_);
    case Kind::Text:
      return Attribute::string(text_);
    case Kind::Integers:
      return Attribute::integers(*integers_);
    default:
      return *whole_;
  }
}

Attributes attributesOf(Settings settings) {
  Attributes attributes;
  for (const Setting& setting : settings) attributes.emplace_back(setting.name(), setting.value());
  return attributes;
}

Expr scalarConstant(DType dtype, double value) { return makeConstant(scalarOf(dtype, value)); }

}  // namespace relayscope
