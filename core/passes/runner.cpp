#include "core/passes/runner.h"

#include <algorithm>
#include <array>

#include "core/base/suggest.h"
#include "core/ir/equality.h"
#include "core/ir/expr_map.h"
#include "core/ir/graph.h"
#include "core/ir/node.h"
#include "core/model/lineage.h"

namespace relayscope {
namespace {

/// TVM 0.19's relay.build. Its FoldScaleAxis is the two folds and the FoldConstant after them.
constexpr std::array<std::string_view, 11> kPipeline = {"RemoveUnusedFunctions",
                                                        "SimplifyInference",
                                                        "EliminateCommonSubexpr",
                                                        "FoldConstant",
                                                        "BackwardFoldScaleAxis",
                                                        "ForwardFoldScaleAxis",
                                                        "FoldConstant",
                                                        "SimplifyExpr",
                                                        "CanonicalizeOps",
                                                        "FoldConstant",
                                                        "FuseOps"};

Pass findPass(std::string_view name) {
  std::vector<std::string> known;
  for (const Pass& pass : allPasses()) {
    if (pass.name == name) return pass;
    known.emplace_back(pass.name);
  }
  const std::string advice = didYouMean(name, known);
  fail(ErrorCode::Argument, "there is no pass \"", name, "\"",
       advice.empty() ? "; the passes are " + join(known, ", ") : advice);
}

Attributes completeOptions(const Pass& pass, const Attributes& given) {
  Attributes options;
  std::vector<std::string> known;
  for (const AttributeSpec& spec : parseAttributeSpecs(pass.options)) {
    const Attribute* value = findAttribute(given, spec.name);
    const std::optional<Attribute> coerced = value == nullptr || value->isNone() ? spec.fallback : coerce(*value, spec);
    if (!coerced)
      fail(ErrorCode::Argument, pass.name, ": ", spec.name, " must be ", describe(spec), ", but is ", *value);
    options.emplace_back(spec.name, *coerced);
    known.push_back(spec.name);
  }
  for (const auto& [name, value] : given) {
    if (findAttribute(options, name) != nullptr) continue;
    fail(ErrorCode::Argument, pass.name, " has no option ", name, "; it takes ",
         known.empty() ? "none" : join(known, ", "));
  }
  return options;
}

}  // namespace

size_t countCalls(Module module) {
  module.sideValues.clear();
  return std::ranges::count(nodesInOrder(module), ExprKind::Call, &ExprNode::kind);
}

std::vector<std::string> pipelineAt(int level) {
  std::vector<std::string> names;
  for (const std::string_view name : kPipeline) {
    if (findPass(name).level <= level) names.emplace_back(name);
  }
  return names;
}

PassResult applyPass(const Model& model, std::string_view name, PassContext context) {
  const Pass pass = findPass(name);
  context.options = completeOptions(pass, context.options);
  Module before = workingCopy(model);
  before.sideValues.clear();
  Module after = pass.run(before, context);
  completeSources(before, after);
  try {
    // Equality overlooks lines that nothing uses, but their removal is a change to show.
    const bool changed = !structurallyEqual(before, after, 0) || countCalls(before) != countCalls(after);
    return {model.derived(std::move(after)), changed};
  } catch (const Error& error) {
    if (error.code == ErrorCode::Memory || error.code == ErrorCode::Limit) throw;
    failAt(error.place, error.code, "after ", pass.name, " the program is ill formed: ", error.message);
  }
}

PassResult withParametersAsConstants(const Model& model, const std::vector<std::string>& inputs) {
  std::map<NodeId, Model::Binding> bindings = model.bindings();
  for (const std::string& name : inputs) bindings.erase(model.findParameter(name));
  const Program& program = model.program();
  std::vector<Expr> copies;
  Module module = workingCopy(model, &copies);
  ExprMap<Value> values;
  for (NodeId id = 0; id < copies.size(); ++id) {
    const auto bound = bindings.find(program.expr(id).kind == ExprKind::Constant ? program.nodes[id].source : id);
    if (bound != bindings.end()) values[copies[id].get()] = bound->second.value;
  }
  module = mapNodes(module, [&](const Expr& node, const std::shared_ptr<ExprNode>& copy) -> Expr {
    if (node == module.main()) {
      const auto isBound = [](const Expr& parameter) { return parameter->kind != ExprKind::Var; };
      copy->operands.erase(std::remove_if(copy->operands.begin(), copy->operands.end() - 1, isBound),
                           copy->operands.end() - 1);
    }
    const auto found = values.find(node.get());
    if (found == values.end()) return copy;
    Expr constant = expressionOf(found->second);
    inherit(constant, copy);
    return constant;
  });

  std::vector<std::string> generated;
  NamedValues constants;
  for (const auto& [parameter, binding] : bindings) {
    constants.emplace_back(program.expr(parameter).symbol, binding.value);
    if (binding.generated) generated.push_back(model.names().nameOf(parameter));
  }
  Warnings warnings;
  if (!generated.empty()) warnings.push_back("these constants hold generated values: " + listSome(generated));
  Model result = model.derived(std::move(module), warnings);
  result.noteConstants(constants);
  return {std::move(result), !values.empty()};
}

}  // namespace relayscope
