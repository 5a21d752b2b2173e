#include "core/model/model.h"

#include <algorithm>
#include <set>

#include "core/base/limits.h"
#include "core/base/lists.h"
#include "core/facts/roles.h"
#include "core/ir/layer.h"

namespace relayscope {
namespace {

struct NamedExtent {
  int64_t size;
  bool assumed;
};
using NamedExtents = std::map<std::string, NamedExtent>;

/// For an open axis: a batch of one, an image of the usual size, or a short sequence.
int64_t defaultExtent(const Type& type, size_t axis) {
  constexpr int64_t kImageSide = 224;
  constexpr int64_t kColours = 3;
  constexpr int64_t kSequenceLength = 16;
  const Shape& shape = type.shape();
  const auto isOpen = [&](size_t other) { return shape[other] == kAnyExtent; };
  if (axis == 0) return 1;
  if (shape.size() == 4 && isOpen(2) && isOpen(3)) return axis == 1 ? kColours : kImageSide;
  if (shape.size() == 4 && isOpen(1) && isOpen(2)) return kImageSide;
  return type.labels().empty() || type.labels()[axis].empty() ? 1 : kSequenceLength;
}

/// The type with each `?` as the extent that its name has elsewhere, or else as its default.
Type settled(const Type& type, const NamedExtents& named, bool& assumed) {
  const auto settlePart = [&](const Type& part) { return settled(part, named, assumed); };
  if (!type.isTensor()) return type.withParts(mapped(type.parts(), settlePart));
  Shape shape = type.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != kAnyExtent) continue;
    const auto found = type.labels().empty() ? named.end() : named.find(type.labels()[axis]);
    assumed |= found == named.end() || found->second.assumed;
    shape[axis] = found == named.end() ? defaultExtent(type, axis) : found->second.size;
  }
  return Type::tensor(type.dtype(), std::move(shape));
}

NamedExtents namedExtents(const Program& program, const std::map<NodeId, Deduction>& given) {
  NamedExtents named;
  for (const auto& [id, deduction] : given) {
    const Type& declared = declaredType(program.expr(id));
    if (!declared.isTensor() || !deduction.type.isStatic()) continue;
    for (size_t axis = 0; axis < std::min(declared.labels().size(), deduction.type.shape().size()); ++axis) {
      if (!declared.labels()[axis].empty())
        named.emplace(declared.labels()[axis], NamedExtent{deduction.type.shape()[axis], false});
    }
  }
  // A name has one size everywhere, so its first use settles the default.
  for (const NodeId parameter : program.parameters) {
    const Type& declared = declaredType(program.expr(parameter));
    for (size_t axis = 0; declared.isTensor() && axis < declared.labels().size(); ++axis) {
      if (!declared.labels()[axis].empty())
        named.emplace(declared.labels()[axis], NamedExtent{defaultExtent(declared, axis), true});
    }
  }
  return named;
}

/// Whether extents may follow from the value of an imported input, as they do from a shape, axes or scales.
bool maySetExtents(const ExprNode& parameter, const Value& value) {
  if (parameter.origin.tensors.empty() || !value.isTensor()) return false;
  const Tensor& tensor = value.tensor();
  return tensor.rank() == 0 ? tensor.dtype() == DType::Int64 : tensor.rank() == 1 && tensor.size() <= 2 * limits::kRank;
}

bool hasOpenTensor(const std::vector<Deduction>& deductions) {
  return std::ranges::any_of(deductions, [](const Deduction& deduction) {
    return !deduction.type.isStatic() && deduction.type.isTensorial();
  });
}

}  // namespace

std::vector<OfferedKey> keysOf(const NamedValues& values) {
  return mapped(values, [](const auto& entry) { return OfferedKey{entry.first, entry.second.type()}; });
}

void reportMatching(const Matching& matching, Warnings& warnings) {
  warnings.insert(warnings.end(), matching.guesses.begin(), matching.guesses.end());
  if (matching.unusedKeys.empty()) return;
  warnings.push_back(concat(countOf(matching.unusedKeys.size(), "tensor"),
                            " matched no parameter and went unused: ", listSome(matching.unusedKeys)));
}

Model::Model(LoadedModule loaded)
    : shared_(std::make_shared<Shared>(std::move(loaded.module))), warnings_(std::move(loaded.warnings)) {
  std::map<std::string_view, NodeId> parameters;
  for (const NodeId parameter : program().parameters) parameters.emplace(program().expr(parameter).symbol, parameter);
  const InferenceRequest request{.goal = InferenceGoal::Check, .warnings = &warnings_};
  deductions_ = std::make_shared<std::vector<Deduction>>(inferModule(program().module, program().graph, request));
  for (const auto& [name, tensor] : loaded.bound) bind(parameters.at(name), tensor, false);
  if (const std::string unsupported = listUnsupported(program()); !unsupported.empty()) {
    warnings_.push_back(concat(kCannotBeRun, unsupported));
  }
  if (!names().reusedNames().empty()) {
    warnings_.push_back(concat("more than one line is numbered ", listSome(names().reusedNames()),
                               "; the number means the last, and an earlier one is named with its line, as in %1@4"));
  }
}

const LayerTable& Model::layers() const {
  return shared_->layers ? *shared_->layers : shared_->layers.emplace(program(), names());
}

const ParameterNames& Model::parameterNames() const {
  return shared_->parameterNames ? *shared_->parameterNames : shared_->parameterNames.emplace(program());
}

Type Model::expectedType(NodeId parameter) const {
  if (const auto pin = pinned_.find(parameter); pin != pinned_.end()) return pin->second;
  const Type& declared = declaredType(program().expr(parameter));
  return declared.isTensorial() ? declared : deductions()[parameter].type;
}

void Model::checkPinned(NodeId parameter, const Value& value) const {
  const auto pin = pinned_.find(parameter);
  if (pin == pinned_.end() || typesAgree(pin->second, value.type())) return;
  fail(ErrorCode::Binding, names().nameOf(parameter), " was pinned to ", pin->second, ", but the tensor given is ",
       value.type());
}

void Model::bind(NodeId parameter, Value value, bool generated) {
  checkPinned(parameter, value);
  const bool tellsMore = deductions_ && !value.hasType((*deductions_)[parameter].type);
  // Open extents may follow from this value, and settled ones from the one that it replaces.
  const bool setsExtents = deductions_ && maySetExtents(program().expr(parameter), value) &&
                           (bindings_.contains(parameter) || hasOpenTensor(*deductions_));
  if (tellsMore || setsExtents) deductions_ = nullptr;
  bindings_[parameter] = {std::move(value), generated};
}

Model Model::bound(const NamedValues& values, const Renaming& renaming) const {
  const Matching matching = matchKeys(*this, keysOf(values), renaming);
  Model model = *this;
  for (size_t key = 0; key < values.size(); ++key) {
    if (matching.parameters[key] != kNoId) model.bind(matching.parameters[key], values[key].second, false);
  }
  reportMatching(matching, model.warnings_);
  return model;
}

NodeId Model::findNode(const std::string& name) const {
  const Target target = names().find(name);
  NodeId id = target.node;
  // `%2.0` may have a line of its own.
  for (const uint32_t field : target.fields) {
    const std::vector<NodeId>& listed = names().listed();
    const auto found = std::find_if(listed.begin(), listed.end(), [&](NodeId other) {
      const ExprNode& expr = program().expr(other);
      return expr.kind == ExprKind::Field && expr.index == field && program().nodes[other].arguments[0] == id;
    });
    if (found == listed.end()) {
      fail(ErrorCode::Name, name, " is not a node of its own; name all of ", layers().nameOf(target.node));
    }
    id = *found;
  }
  return id;
}

NodeId Model::findReplaced(const std::string& name) const {
  const NodeId id = findNode(name);
  const Origin& origin = program().expr(id).origin;
  // A function's call has no nodes, but computes what the layers inside it do.
  const auto computes = [&](const std::string& layer) {
    const LayerRecord* holder = origin.layer.get();
    while (holder != nullptr && holder->name != layer) holder = holder->parent.get();
    return holder != nullptr;
  };
  if (std::ranges::all_of(origin.resultOf, [&](const LayerRef& layer) { return computes(layer->name); })) return id;
  // The name's tensor, and those that it is passed on as.
  std::set<std::string_view> reached;
  std::string_view source;
  std::vector<std::pair<std::string_view, std::string_view>> readers;
  for (const Layer& layer : layers().all()) {
    const bool passesOn = layer.nodes.empty() && layer.result == id && !computes(layer.name);
    if (!passesOn || layer.inputs.empty() || layer.outputs.empty()) {
      for (const std::string& input : layer.inputs) readers.emplace_back(layer.name, input);
    } else if (layer.name == name || layer.outputs[0] == name || reached.contains(layer.inputs[0])) {
      if (reached.empty()) source = layer.inputs[0];
      reached.insert(layer.outputs[0]);
    }
  }
  if (reached.empty()) return id;
  for (const std::string& output : program().module.outputNames) readers.emplace_back("the model's result", output);
  for (const auto& [reader, tensor] : readers) {
    const std::optional<Target> read = names().tryFind(tensor);
    if (!read || read->node != id || reached.contains(tensor)) continue;
    fail(ErrorCode::Argument, name, " only passes on ", source, ", so it cannot be replaced without changing ", reader,
         " too; replace ", source, " if that is meant, or else the layers that read ", name);
  }
  return id;
}

NodeId Model::findParameter(const std::string& name) const {
  const NodeId id = names().find(name).node;
  const std::vector<NodeId>& parameters = program().parameters;
  if (std::find(parameters.begin(), parameters.end(), id) == parameters.end()) {
    fail(ErrorCode::Name, name, " is a node, not an input or parameter");
  }
  return id;
}

std::vector<NodeId> Model::unboundParameters() const {
  std::vector<NodeId> unbound = program().parameters;
  std::erase_if(unbound, [&](NodeId parameter) { return bindings_.contains(parameter); });
  return unbound;
}

Model Model::filled(uint64_t seed, const std::vector<std::string>& except) const {
  std::vector<NodeId> unbound = unboundParameters();
  for (const std::string& name : except) std::erase(unbound, findParameter(name));
  Model model = *this;
  for (const Recipe& recipe : recipesFor(unbound, boundDeductions(), model.warnings_)) {
    model.bind(recipe.parameter, generateValue(seed, names().nameOf(recipe.parameter), recipe.type, recipe.role), true);
  }
  return model;
}

Model Model::unbound(const std::vector<std::string>& names) const {
  Model model = *this;
  for (const std::string& name : names) {
    if (model.bindings_.erase(findParameter(name)) > 0) model.deductions_ = nullptr;
  }
  return model;
}

Model Model::pinned(const std::map<std::string, Shape>& shapes) const {
  Model model = *this;
  for (const auto& [name, shape] : shapes) {
    const NodeId parameter = findParameter(name);
    const Type& declared = declaredType(program().expr(parameter));
    const Type known = declared.isTensor() ? declared : expectedType(parameter);
    const Type type = Type::tensor(known.isTensor() ? known.dtype() : DType::Float32, shape);
    if (!typesAgree(declared, type)) {
      fail(ErrorCode::Binding, name, " is ", declared, ", so its shape cannot be pinned to ", shape);
    }
    model.pinned_[parameter] = refine(type, declared);
    model.deductions_ = nullptr;
  }
  return model;
}

std::map<NodeId, Deduction> Model::boundDeductions() const {
  std::map<NodeId, Deduction> deductions;
  for (const auto& [parameter, type] : pinned_) deductions[parameter] = {type};
  for (const auto& [parameter, binding] : bindings_) deductions[parameter] = Deduction::of(binding.value);
  return deductions;
}

std::vector<Deduction> Model::describe(std::map<NodeId, Deduction> given) const {
  InferenceRequest request{.goal = InferenceGoal::Describe, .given = std::move(given)};
  // Only for pins: types that are printed must be those that reading the text infers again.
  request.entersFusedCalls = !pinned_.empty();
  return inferModule(program().module, program().graph, request);
}

const std::vector<Deduction>& Model::deductions() const {
  if (deductions_) return *deductions_;
  // A run may be given another value for a parameter, so no deduction has a value that comes from one.
  std::map<NodeId, Deduction> given = boundDeductions();
  for (auto& entry : given) entry.second.value = {};
  std::vector<Deduction> deductions = describe(given);
  bool hasSettings = false;
  for (const auto& [parameter, binding] : bindings_) {
    if (!maySetExtents(program().expr(parameter), binding.value)) continue;
    given[parameter].value = binding.value;
    hasSettings = true;
  }
  if (hasSettings && hasOpenTensor(deductions)) {
    const std::vector<Deduction> informed = describe(std::move(given));
    for (size_t id = 0; id < deductions.size(); ++id) {
      if (!informed[id].type.isUnknown()) deductions[id].type = informed[id].type;
    }
  }
  deductions_ = std::make_shared<std::vector<Deduction>>(std::move(deductions));
  return *deductions_;
}

std::vector<Recipe> Model::recipesFor(const std::vector<NodeId>& parameters, std::map<NodeId, Deduction> given,
                                      Warnings& warnings) const {
  if (parameters.empty()) return {};
  const NamedExtents named = namedExtents(program(), given);
  const auto settle = [&](NodeId parameter, const Type& type) {
    bool assumed = false;
    Type result = settled(type, named, assumed);
    if (assumed) {
      warnings.push_back(concat(names().nameOf(parameter), " was generated as ", result,
                                ", with a default for each extent that ", type, " leaves open"));
    }
    return result;
  };
  for (const NodeId parameter : parameters) {
    const Type& type = given.contains(parameter) ? given[parameter].type : declaredType(program().expr(parameter));
    if (type.isTensorial()) given[parameter] = {settle(parameter, type)};
  }
  const InferenceRequest request{.goal = InferenceGoal::Describe, .given = std::move(given), .guessesOperands = true};
  const std::vector<Deduction> deductions = inferModule(program().module, program().graph, request);
  const std::vector<Role> roles = findRoles(program(), deductions, parameters);
  std::vector<Recipe> recipes;
  std::vector<std::string> inferred;
  for (const NodeId parameter : parameters) {
    const Type& type = deductions[parameter].type;
    if (!type.isTensorial()) {
      failAt(program().expr(parameter).origin.place, ErrorCode::MissingValue, names().nameOf(parameter),
             " cannot be generated, since nothing tells its shape and dtype; give it a value, or a type in the text");
    }
    const auto kept = roles_.find(parameter);
    recipes.push_back(
        {parameter, settle(parameter, type), kept == roles_.end() ? roles[recipes.size()] : kept->second});
    if (!request.given.contains(parameter)) inferred.push_back(concat(names().nameOf(parameter), ": ", type));
  }
  if (!inferred.empty())
    warnings.push_back("these have no type, and took one that fits their use: " + listSome(inferred));
  return recipes;
}

}  // namespace relayscope
