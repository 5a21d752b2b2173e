// Reductions, searches for an extreme, and running totals.
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

/// `kind` follows "onnx.reduce_". Where Relay's operator of that name gives the same results, it is used.
Term reduceTerms(Node& node, std::string_view kind, Term terms) {
  const Term axes = node.attributeOrInput("axes", 1);
  const bool keep = node.flag("keepdims", true);
  const bool skips = node.flag("noop_with_empty_axes");
  const std::string own = concat("onnx.reduce_", kind);
  const std::optional<Ints> known = axes ? axes.knownIntegers() : Ints();
  if (!known) return call(own, {terms, axes}, {{"keepdims", keep}, {"noop_with_empty_axes", skips}});
  if (known->empty() && skips) return terms;
  const bool wide = terms.isTyped() && terms.dtype() >= DType::Float32;
  const bool same = ((kind == "sum" || kind == "prod") && terms.isTyped()) || (kind == "mean" && wide);
  if (!same) return call(own, {terms}, {{"axis", *known}, {"keepdims", keep}});
  return known->empty() ? call(kind, {terms}, {{"keepdims", keep}}) : reduce(kind, terms, *known, keep);
}

Term reduceInput(Node& node, const char* kind) { return reduceTerms(node, kind, node.input(0)); }

Term asReals(Node& node) {
  const Term input = node.input(0);
  return input.isTyped() && !isFloat(input.dtype()) ? cast(input, DType::Float64) : input;
}

Term norm(Node& node) {
  const Term x = asReals(node);
  return castLike(call("sqrt", {reduceTerms(node, "sum", x * x)}), node.input(0));
}

Term search(Node& node, const char* op) {
  return call(op, {node.input(0)},
              {{"axis", node.integer("axis", 0)},
               {"keepdims", node.flag("keepdims", true)},
               {"select_last_index", node.flag("select_last_index")}});
}

Term runningTotal(Node& node, const char* op) {
  return call(op, {node.input(0), node.input(1)},
              {{"exclusive", node.flag("exclusive")}, {"reverse", node.flag("reverse")}});
}

constexpr Converter kConverters[] = {
    {"ReduceMax", reduceInput, "max"},
    {"ReduceMin", reduceInput, "min"},
    {"ReduceMean", reduceInput, "mean", kWidened},
    {"ReduceProd", reduceInput, "prod", kWidened},
    {"ReduceSum", reduceInput, "sum", kWidened},
    {"ReduceL1", [](Node& node) { return reduceTerms(node, "sum", call("abs", {node.input(0)})); }, kWidened},
    {"ReduceL2", norm, kWidened},
    {"ReduceSumSquare", [](Node& node) { return reduceTerms(node, "sum", node.input(0) * node.input(0)); }, kWidened},
    {"ReduceLogSum",
     [](Node& node) { return castLike(call("log", {reduceTerms(node, "sum", asReals(node))}), node.input(0)); },
     kWidened},
    {"ReduceLogSumExp",
     [](Node& node) { return castLike(reduceTerms(node, "logsumexp", asReals(node)), node.input(0)); }},
    {"ArgMax", search, "onnx.argmax"},
    {"ArgMin", search, "onnx.argmin"},
    {"CumSum", runningTotal, "onnx.cumsum"},
    {"CumProd", runningTotal, "onnx.cumprod"},
    {"LogCumSumExp",
     [](Node& node) {
       return call("onnx.logcumsumexp", {node.input(0), node.build().integer(node.integer("axis", 0))});
     }},
};

}  // namespace

Converters reductionConverters() { return kConverters; }

}  // namespace relayscope::onnx
