// SimplifyInference: outside training a normalisation is plain arithmetic, and dropout does nothing.
//
//     %0 = nn.batch_norm(%x, %gamma, %beta, %mean, %var);      %scale = 1f / sqrt(%var + 1e-05f) * %gamma;
//     %1 = %0.0;                                           =>  %shift = -%mean * %scale + %beta;
//     %2 = nn.dropout(%1);                                     %x * %scale + %shift
//     %2.0
#include <numeric>

#include "core/model/lineage.h"
#include "core/passes/pass.h"
#include "core/passes/simplify/forms.h"
#include "core/passes/simplify/surroundings.h"

namespace relayscope {
namespace {

bool isSet(const Expr& call, std::string_view flag) { return attributeOf(call, flag).whole != 0; }

Expr constantFrom(const Expr& call, std::string_view attribute, const Type& data) {
  return scalarConstant(data.dtype(), attributeOf(call, attribute).number);
}

Expr reduce(std::string_view op, std::vector<Expr> operands, const Attribute& axes) {
  return callOf(op, std::move(operands), {{"axis", axes}, {"keepdims", true}});
}

Expr alongChannels(Expr vector, const Expr& norm, const Type& data) {
  return alongAxis(std::move(vector), axisOf(norm, data.shape().size()), data.shape().size());
}

Expr batchNorm(const Expr& norm, const Type& data) {
  const std::vector<Expr>& operands = norm->operands;
  const Expr deviation = callOf("sqrt", {binaryCall("add", operands[4], constantFrom(norm, "epsilon", data))});
  Expr scale = binaryCall("divide", scalarConstant(data.dtype(), 1), deviation);
  if (isSet(norm, "scale")) scale = binaryCall("multiply", scale, operands[1]);
  Expr shift = binaryCall("multiply", callOf("negative", {operands[3]}), scale);
  if (isSet(norm, "center")) shift = binaryCall("add", shift, operands[2]);
  const Expr scaled = binaryCall("multiply", operands[0], alongChannels(scale, norm, data));
  return binaryCall("add", scaled, alongChannels(shift, norm, data));
}

/// Brings `values` to mean 0 and variance 1 over the axes.
Expr standardize(const Expr& values, const std::vector<int64_t>& axes, const Expr& norm, const Type& data) {
  const Attribute listed = Attribute::integers(axes);
  const Expr mean = reduce("mean", {values}, listed);
  const Expr variance = reduce("variance", {values, mean}, listed);
  const Expr deviation = callOf("sqrt", {binaryCall("add", variance, constantFrom(norm, "epsilon", data))});
  return binaryCall("divide", binaryCall("subtract", values, mean), deviation);
}

Expr scaleAndCenter(Expr values, const Expr& norm, const Type& data) {
  if (isSet(norm, "scale")) values = binaryCall("multiply", values, alongChannels(norm->operands[1], norm, data));
  if (isSet(norm, "center")) values = binaryCall("add", values, alongChannels(norm->operands[2], norm, data));
  return values;
}

std::vector<int64_t> axesFrom(size_t first, size_t rank) {
  std::vector<int64_t> axes(rank - first);
  std::iota(axes.begin(), axes.end(), static_cast<int64_t>(first));
  return axes;
}

Expr layerNorm(const Expr& norm, const Type& data) {
  return scaleAndCenter(standardize(norm->operands[0], {attributeOf(norm, "axis").whole}, norm, data), norm, data);
}

Expr instanceNorm(const Expr& norm, const Type& data) {
  std::vector<int64_t> axes = axesFrom(1, data.shape().size());
  std::erase(axes, static_cast<int64_t>(axisOf(norm, data.shape().size())));
  return scaleAndCenter(standardize(norm->operands[0], axes, norm, data), norm, data);
}

/// The channels are cut into an axis of groups and one within each group, which takes a known shape.
Expr groupNorm(const Expr& norm, const Type& data) {
  if (!data.isStatic()) return nullptr;
  const size_t axis = axisOf(norm, data.shape().size());
  const int64_t groups = attributeOf(norm, "num_groups").whole;
  Shape grouped = data.shape();
  grouped[axis] /= groups;
  grouped.insert(grouped.begin() + static_cast<ptrdiff_t>(axis), groups);
  const Expr standard =
      standardize(reshapeTo(norm->operands[0], grouped), axesFrom(axis + 1, grouped.size()), norm, data);
  return scaleAndCenter(reshapeTo(standard, data.shape()), norm, data);
}

Expr l2Normalize(const Expr& norm, const Type& data) {
  const Expr& values = norm->operands[0];
  const Expr squares = reduce("sum", {binaryCall("multiply", values, values)}, attributeOf(norm, "axis"));
  return binaryCall("divide", values,
                    callOf("sqrt", {binaryCall("maximum", squares, constantFrom(norm, "eps", data))}));
}

struct Expansion {
  std::string_view op;
  /// Whether the operator gives a tuple, of which only the first field is replaced.
  bool givesTuple;
  Expr (*expand)(const Expr& norm, const Type& data);
};

constexpr Expansion kExpansions[] = {
    {"nn.batch_norm", true, batchNorm},        {"nn.layer_norm", false, layerNorm},
    {"nn.instance_norm", false, instanceNorm}, {"nn.group_norm", false, groupNorm},
    {"nn.l2_normalize", false, l2Normalize},
};

Expr simplify(Rewriter& rewriter, const Expr& node) {
  const bool firstField = node->kind == ExprKind::Field && node->index == 0;
  const Expr& call = firstField ? node->operands[0] : node;
  if (firstField && isCall(call, "nn.dropout")) return call->operands[0];
  for (const Expansion& expansion : kExpansions) {
    if (expansion.givesTuple != firstField || !isCall(call, expansion.op)) continue;
    const Type data = rewriter.type(call->operands[0]);
    const Expr expanded = data.isTensor() ? expansion.expand(call, data) : nullptr;
    if (expanded && firstField) creditSources(expanded, call);
    return expanded;
  }
  return nullptr;
}

}  // namespace

Module simplifyInference(const Module& module, const PassContext& /*context*/) {
  return rewriteFunctions(module, simplify);
}

}  // namespace relayscope
