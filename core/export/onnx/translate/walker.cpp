#include "core/export/onnx/translate/walker.h"

#include <algorithm>

#include "core/base/lists.h"
#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/rule.h"

namespace relayscope::to_onnx {
namespace {

using Kind = Slot::Kind;

bool hasFailed(Wire value) {
  return std::ranges::any_of(tensorsIn(value), [](Wire each) { return each->kind == Kind::Failed; });
}

Deduction deductionOf(Wire value) {
  if (value->kind != Kind::Tuple) return {value->type, value->value};
  std::vector<Value> fields;
  for (const Wire field : value->fields) {
    fields.push_back(deductionOf(field).value);
    if (!fields.back()) return {value->type};
  }
  return {value->type, Value::tuple(std::move(fields))};
}

Wire literalOf(Sketch& sketch, const Value& value) {
  if (value.isTensor()) return sketch.literal(value.tensor());
  return sketch.tuple(mapped(value.fields(), [&](const Value& field) { return literalOf(sketch, field); }));
}

/// The one value of a type that has no elements, or else none.
Value emptyValue(const Type& type) {
  if (type.isTensor())
    return type.isStatic() && elementCount(type.shape()) == 0 ? Tensor::zeros(type.dtype(), type.shape()) : Tensor();
  std::vector<Value> fields = mapped(type.parts(), emptyValue);
  return std::ranges::all_of(fields, [](const Value& field) { return bool(field); }) ? Value::tuple(std::move(fields))
                                                                                     : Value();
}

/// An engine may saturate a float that an integer cannot hold, where Relay wraps it. Two casts in a row would not do,
/// since onnxruntime merges them even with its optimisations off.
Wire castWrapping(Wire x, DType dtype) {
  const bool isNarrow = isInteger(dtype) && bytesPerElement(dtype) < 4;
  if (!isFloat(x.dtype()) || !(isNarrow || dtype == DType::UInt32)) return cast(x, dtype);
  const Wire whole = cast(x, isNarrow ? DType::Int32 : DType::Int64);
  return cast(floorMod(whole, integerLike(whole, int64_t{1} << (8 * bytesPerElement(dtype)))), dtype);
}

/// A rule's result, with the dtypes and all else that the operator's shape rule knows.
Wire settled(Wire result, const Type& type, const Value& value) {
  if (type.isTuple()) {
    Wires fields = result->fields;
    for (size_t i = 0; i < fields.size(); ++i) {
      fields[i] = settled(fields[i], type.parts()[i], value ? value.fields()[i] : Value());
    }
    return result->sketch->tuple(fields);
  }
  result = castWrapping(result, type.dtype());
  if (!typesAgree(result->type, type)) fail(ErrorCode::Internal, "its nodes give ", result->type, " and not ", type);
  if (result->name.empty() && result->source == kNoId) {
    result->type = refine(type, result->type);
    if (value) result->value = value.tensor();
  }
  return result;
}

}  // namespace

const TensorNames* Walker::definitionOf(NodeId id) const {
  const auto found = defined_.find(id);
  return found == defined_.end() ? nullptr : &found->second;
}

Wire Walker::valueOf(NodeId id, Frame& frame) {
  for (const Frame* scope = &frame; scope != nullptr; scope = scope->outer) {
    if (const auto found = scope->values.find(id); found != scope->values.end()) return found->second;
  }
  return main_.values[id] = fromOutside(id);
}

Wire Walker::fromOutside(NodeId id) {
  const ExprNode& expr = program_.expr(id);
  if (const TensorNames* tensors = definitionOf(id)) {
    if (certain_.empty()) {
      InferenceRequest request{.goal = InferenceGoal::Plan, .given = model_.boundDeductions()};
      for (const NodeId parameter : program_.parameters)
        request.given.emplace(parameter, model_.deductions()[parameter]);
      certain_ = inferModule(program_.module, program_.graph, request);
    }
    const Deduction& known = certain_[id].type.isTensorial() ? certain_[id] : model_.deductions()[id];
    std::span<const std::string> names = *tensors;
    return standIn(known.type, known.value, names);
  }
  if (expr.kind == ExprKind::Constant && expr.value) {
    const Wire constant = sketch_.literal(expr.value);
    if (!expr.origin.tensors.empty()) constant->hint = expr.origin.tensors[0];
    return constant;
  }
  if (expr.kind != ExprKind::Function && expr.kind != ExprKind::Constructor) {
    return refused(id, "since its value is no tensor of the file", {});
  }
  const Wire function = sketch_.add({}, Kind::Function);
  function->source = id;
  function->frame = &main_;
  return function;
}

Wire Walker::standIn(const Type& type, const Value& value, std::span<const std::string>& names) {
  if (type.isTuple()) {
    Wires fields;
    for (const Type& part : type.parts()) {
      fields.push_back(standIn(part, value ? value.fields()[fields.size()] : Value(), names));
    }
    return sketch_.tuple(fields);
  }
  const Wire tensor = sketch_.add(type);
  tensor->value = value.tensor();
  tensor->name = names.empty() ? "?" : names[0];
  if (!names.empty()) names = names.subspan(1);
  return tensor;
}

Wire Walker::failed() {
  const Wire value = sketch_.add({}, Kind::Failed);
  value->name = "?";
  return value;
}

/// What it gives lets the walk go on, so that every other layer that cannot be written is found too.
Wire Walker::refused(NodeId id, const std::string& why, const Type& type) {
  std::vector<std::string>& layers = refusals_[concat(operationName(program_.expr(id)), why.empty() ? "" : " ", why)];
  const std::string subject = model_.layers().subject(id);
  if (std::ranges::find(layers, subject) == layers.end()) layers.push_back(subject);
  std::span<const std::string> none;
  return type.isTensorial() ? standIn(type, {}, none) : failed();
}

Wire Walker::evaluate(NodeId statement, Frame& frame) {
  const Wires arguments = mapped(program_.nodes[statement].arguments, [&](NodeId id) { return valueOf(id, frame); });
  Wire result;
  try {
    sketch_.source = statement;
    result = compute(statement, arguments, frame);
    claim(statement, result);
  } catch (const Abandoned&) {
    result = failed();
  } catch (const Error& error) {
    if (error.code != ErrorCode::Operator) throw attributeTo(program_.expr(statement), error);
    result = refused(statement, error.message, model_.deductions()[statement].type);
  }
  return frame.values[statement] = result;
}

/// Notes whose value each new tensor holds, and what the user's file calls it.
void Walker::claim(NodeId id, Wire result) {
  const auto offer = [&](NodeId holder, Wire tensor) {
    const std::vector<std::string>& names = program_.expr(holder).origin.tensors;
    if (tensor->kind == Kind::Tensor && tensor->hint.empty() && !names.empty()) tensor->hint = names[0];
  };
  offer(id, result);
  for (const auto [user, position] : program_.uses[id]) {
    const ExprNode& field = program_.expr(user);
    if (field.kind == ExprKind::Field && field.index < result->fields.size()) offer(user, result->fields[field.index]);
  }
  if (program_.expr(id).kind == ExprKind::Tuple || result->kind == Kind::Data) return;
  for (const Wire tensor : tensorsIn(result)) {
    if (tensor->source == kNoId) tensor->source = id;
  }
}

Wire Walker::compute(NodeId id, const Wires& arguments, Frame& frame) {
  const ExprNode& expr = program_.expr(id);
  if (expr.kind == ExprKind::Tuple) return sketch_.tuple(arguments);
  if (expr.kind == ExprKind::Call) return callOperator(id, arguments);
  if (expr.kind == ExprKind::Function) {
    const Wire function = sketch_.add({}, Kind::Function);
    function->source = id;
    function->frame = &frame;
    return function;
  }
  const Wire first = arguments[0];
  if (first->kind == Kind::Failed) return first;
  switch (expr.kind) {
    case ExprKind::Field:
      if (expr.index >= first->fields.size()) refuse("of a value whose fields are not known");
      return first->fields[expr.index];
    case ExprKind::Apply:
      return callFunction(id, first, std::span(arguments).subspan(1));
    case ExprKind::If:
      return branch(id, first, frame);
    case ExprKind::Match:
      return match(id, first, frame);
    default:
      refuse("");
  }
}

Wire Walker::run(ScopeId scope, Frame& frame, NodeId until) {
  const Program::Block& block = program_.blocks[scope];
  for (const NodeId statement : block.statements) {
    if (statement == until) return {};
    evaluate(statement, frame);
  }
  return valueOf(block.result, frame);
}

Wire Walker::callOperator(NodeId id, const Wires& arguments) {
  const ExprNode& expr = program_.expr(id);
  if (expr.op == nullptr) refuse("");
  if (std::ranges::any_of(arguments, hasFailed)) return failed();
  const std::vector<Deduction> operands = mapped(arguments, deductionOf);
  const std::vector<Type> types = mapped(operands, &Deduction::type);
  const std::vector<Value> values = mapped(operands, &Deduction::value);
  if (!std::ranges::all_of(types, &Type::isTensorial)) refuse("on a value whose rank or length is not known");
  Deduction result = deduce(expr, operands);
  if (!result.type.isTensorial()) result.type = model_.deductions()[id].type;
  if (!result.type.isTensorial()) refuse("with a result whose rank or length is not known");
  if (const Value nothing = emptyValue(result.type)) return literalOf(sketch_, nothing);
  Site site(Call(*expr.op, expr.attributes, types, values, result.type), expr, sketch_, arguments);
  if (const Wire written = applyRule(site)) return settled(written, result.type, result.value);
  if (!result.value) refuse("");
  return literalOf(sketch_, result.value);
}

}  // namespace relayscope::to_onnx
