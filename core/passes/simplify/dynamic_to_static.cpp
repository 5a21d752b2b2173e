// DynamicToStatic: an operand that gives a shape, once folded to a constant, becomes an attribute.
//
//     %0 = shape_of(%y);            =>      reshape(%x, newshape=[8, 3])
//     dyn.reshape(%x, %0)
#include <algorithm>
#include <array>

#include "core/base/elements.h"
#include "core/ops/operators.h"
#include "core/passes/pass.h"
#include "core/passes/simplify/fold_constant.h"

namespace relayscope {
namespace {

/// Each round sees the shapes that the last one made known. Inference sees through most, so two or three do.
constexpr int kMostRounds = 16;

struct Conversion {
  /// Without "dyn.".
  std::string_view op;
  /// The place of the first operand that becomes an attribute.
  size_t first;
  /// The attributes that it and the following ones become.
  std::array<std::string_view, 3> attributes;
};

constexpr Conversion kConversions[] = {
    {"broadcast_to", 1, {"shape"}},
    {"full", 1, {"shape"}},
    {"image.resize2d", 1, {"size", "roi"}},
    {"nn.pad", 1, {"pad_width"}},
    {"nn.upsampling", 1, {"scale_h", "scale_w"}},
    {"nn.upsampling3d", 1, {"scale_d", "scale_h", "scale_w"}},
    {"one_hot", 3, {"depth"}},
    {"ones", 0, {"shape"}},
    {"reshape", 1, {"newshape"}},
    {"sparse_to_dense", 3, {"output_shape"}},
    {"squeeze", 1, {"axis"}},
    {"strided_slice", 1, {"begin", "end", "strides"}},
    {"tile", 1, {"reps"}},
    {"topk", 1, {"k"}},
    {"zeros", 0, {"shape"}},
};

Attribute attributeFrom(const Tensor& tensor, const AttributeSpec& spec) {
  Attribute flat = spec.type == AttributeType::Float ? Attribute::reals(elementsOf<double>(tensor))
                                                     : Attribute::integers(elementsOf<int64_t>(tensor));
  if (spec.listDepth == 0) return flat.items.size() == 1 ? flat.items[0] : flat;
  if (spec.listDepth == 1 || tensor.rank() != 2) return flat;
  std::vector<Attribute> rows(static_cast<size_t>(tensor.shape()[0]), Attribute::list({}));
  for (size_t i = 0; i < flat.items.size(); ++i)
    rows[i * rows.size() / flat.items.size()].items.push_back(flat.items[i]);
  return Attribute::list(std::move(rows));
}

Expr makeStatic(const Expr& call) {
  if (!is(call->op, Dialect::Dynamic)) return nullptr;
  const auto* conversion =
      std::ranges::find(kConversions, call->symbol, [](const Conversion& row) { return concat("dyn.", row.op); });
  if (conversion == std::end(kConversions)) return nullptr;
  // TVM waits for the padding's value too, though that stays an operand.
  if (conversion->op == "nn.pad" && constantIn(call->operands[2]) == nullptr) return nullptr;

  const Operator& op = *operators().find(conversion->op);
  std::vector<Expr> operands = call->operands;
  Attributes attributes;
  for (const std::string_view name : conversion->attributes) {
    if (name.empty()) break;
    const Tensor* given = constantIn(operands[conversion->first]);
    if (given == nullptr) return nullptr;
    attributes.emplace_back(name, attributeFrom(*given, *op.findSpec(name)));
    operands.erase(operands.begin() + static_cast<ptrdiff_t>(conversion->first));
  }
  for (const auto& [name, value] : call->attributes) {
    // A dynamic slice ignores its `axes`, which a static one would obey.
    if (findAttribute(attributes, name) == nullptr) attributes.emplace_back(name, name == "axes" ? Attribute() : value);
  }
  return makeCall(op, std::move(operands), std::move(attributes), call->origin.place);
}

}  // namespace

Module dynamicToStatic(const Module& module, const PassContext& /*context*/) {
  Module result = module;
  for (int round = 0; round < kMostRounds; ++round) {
    if (!foldConstants(result, {.convert = makeStatic})) break;
  }
  return result;
}

}  // namespace relayscope
