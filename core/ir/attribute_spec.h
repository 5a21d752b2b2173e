// An operator's declaration of its attributes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/attribute.h"

namespace relayscope {

enum class AttributeType : uint8_t { Bool, Int, Float, String, DType, Any };

struct AttributeSpec {
  std::string name;
  AttributeType type = AttributeType::Any;
  /// 1 for a list of `type`, 2 for a list of lists.
  size_t listDepth = 0;
  /// A required attribute must be written, if only as None, and always prints.
  bool required = false;
  Attribute fallback;
};

/// Reads a declaration such as
///
///     pool_size: int[]; strides: int[] = [1, 1]; layout: string = NCHW; channels: int = None; out_dtype: dtype = ''
///
/// The types are bool, int, float, string, dtype and any. An attribute without a default is required.
std::vector<AttributeSpec> parseAttributeSpecs(std::string_view declaration);

/// `value` in the declared type's own form (1 as True, 2 as 2f, a lone 3 as [3]), or nothing if it has none.
/// None fits every type, and `?` in a list of integers is kAnyExtent.
std::optional<Attribute> coerce(const Attribute& value, const AttributeSpec& spec);

/// "a list of integers"
std::string describe(const AttributeSpec& spec);

}  // namespace relayscope
