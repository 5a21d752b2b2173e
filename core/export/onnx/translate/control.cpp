// The part of the walker that follows calls, branches, matches and loops.
#include <algorithm>
#include <utility>

#include "core/base/elements.h"
#include "core/base/lists.h"
#include "core/export/onnx/translate/rule.h"
#include "core/export/onnx/translate/walker.h"

namespace relayscope::to_onnx {
namespace {

using Kind = Slot::Kind;

/// Recursion is unrolled on the native stack, and may fork, so both its depth and its calls are bounded.
constexpr size_t kDeepestCall = 100;
constexpr size_t kMostCalls = 200'000;

/// A value like `model` whose tensors are the next of `tensors`.
Wire rebuilt(Wire model, std::span<const Wire>& tensors) {
  if (model->kind == Kind::Function) return model;
  if (model->kind == Kind::Data) refuse("on a list or other data whose form depends on the run");
  if (model->kind == Kind::Tuple) {
    return model->sketch->tuple(mapped(model->fields, [&](Wire field) { return rebuilt(field, tensors); }));
  }
  const Wire next = tensors[0];
  tensors = tensors.subspan(1);
  return next;
}

Wire withTensors(Wire model, const Wires& tensors) {
  std::span<const Wire> rest = tensors;
  return rebuilt(model, rest);
}

/// What holds of the tensors of both values, in order.
void addCommonTypes(Wire left, Wire right, std::vector<Type>& types) {
  if (left->kind == Kind::Failed || right->kind == Kind::Failed) throw Abandoned();
  if (left->kind == Kind::Data) refuse("on a list or other data whose form depends on the run");
  const bool isAlike = left->kind == right->kind && left->fields.size() == right->fields.size() &&
                       (left->kind != Kind::Function || left.is(right));
  if (isAlike && left->kind == Kind::Tensor) types.push_back(generalize(left->type, right->type));
  if (!isAlike || (left->kind == Kind::Tensor && !types.back().isTensor())) {
    refuse("on values whose rank or length depends on the run");
  }
  for (size_t i = 0; i < left->fields.size(); ++i) addCommonTypes(left->fields[i], right->fields[i], types);
}

Wire truthOf(Wire condition) {
  if (condition->kind == Kind::Failed) throw Abandoned();
  if (!condition->type.isTensor()) refuse("on a value whose rank or length is not known");
  const Wire truth = toBool(condition);
  return truth.rank() == 0 ? truth : node("Reshape", {truth, list(truth, Ints{})}, {});
}

Wires addOutputs(Draft& draft, const std::vector<Type>& types) {
  return mapped(types, [&](const Type& type) { return draft.inputs.back()->sketch->addOutput(draft, type); });
}

}  // namespace

/// A function that ends in an if, one branch of which ends in a call of the function itself.
struct Walker::Loop {
  Wire function;
  NodeId choice;
  /// The branch that goes round again, and its call.
  size_t again;
  NodeId call;
};

Frame& Walker::enter(Wire function, std::span<const Wire> arguments) {
  const std::vector<NodeId>& parameters = program_.graph.bodyOf(function->source).variables;
  if (parameters.size() != arguments.size()) refuse("with the wrong number of arguments");
  Frame& frame = frames_.emplace_back(Frame{function->frame});
  for (size_t i = 0; i < parameters.size(); ++i) frame.values[parameters[i]] = arguments[i];
  return frame;
}

Wire Walker::callFunction(NodeId id, Wire function, std::span<const Wire> arguments) {
  if (function->kind != Kind::Function) refuse("of what is not known to be a function");
  const NodeId callee = function->source;
  if (program_.expr(callee).kind == ExprKind::Constructor) {
    const Wire data = sketch_.add({}, Kind::Data);
    data->source = callee;
    data->fields.assign(arguments.begin(), arguments.end());
    return data;
  }
  const NodeId last = program_.resultOf(callee);
  const bool holdsData = std::ranges::any_of(arguments, [](Wire each) { return each->kind == Kind::Data; });
  for (size_t side = 0; side < 2 && !holdsData && program_.expr(last).kind == ExprKind::If; ++side) {
    const NodeId end = program_.blocks[program_.graph.nodes[last].inner[side]].result;
    if (program_.expr(end).kind == ExprKind::Apply && program_.nodes[end].isTail &&
        program_.nodes[end].arguments[0] == callee) {
      return repeat(id, {function, last, side, end}, arguments);
    }
  }
  Frame& frame = enter(function, arguments);
  if (depth_ >= kDeepestCall || frames_.size() > kMostCalls) {
    depth_ = SIZE_MAX / 2;  // No other call is entered, or each open one would go as deep again.
    refuse("of a function whose recursion is no plain loop");
  }
  ++depth_;
  const Wire result = run(program_.graph.nodes[callee].inner[0], frame);
  --depth_;
  return result;
}

Wire Walker::branch(NodeId id, Wire condition, Frame& frame) {
  const std::vector<ScopeId>& scopes = program_.graph.nodes[id].inner;
  if (condition.known() != nullptr) return run(scopes[isAll(condition, 0) ? 1 : 0], frame);
  const Wire truth = truthOf(condition);
  Wire results[2];
  std::vector<Body> bodies;
  for (size_t side = 0; side < 2; ++side) {
    const size_t first = sketch_.position();
    results[side] = run(scopes[side], frame);
    sketch_.source = id;
    bodies.push_back(sketch_.bodyFrom(first, side == 0 ? "then_branch" : "else_branch", {}, tensorsIn(results[side])));
  }
  std::vector<Type> types;
  addCommonTypes(results[0], results[1], types);
  Draft& draft = sketch_.draft("If", {&truth, 1});
  draft.bodies = std::move(bodies);
  return withTensors(results[0], addOutputs(draft, types));
}

bool Walker::fits(const Pattern& pattern, Wire subject, std::span<const NodeId>& variables, Frame& frame) {
  if (pattern.kind == Pattern::Kind::Wildcard) return true;
  if (pattern.kind == Pattern::Kind::Variable) {
    frame.values[variables[0]] = subject;
    variables = variables.subspan(1);
    return true;
  }
  if (subject->kind != (pattern.kind == Pattern::Kind::Tuple ? Kind::Tuple : Kind::Data)) {
    refuse("on a list or other data whose form depends on the run");
  }
  if (subject->kind == Kind::Data && program_.expr(subject->source).symbol != pattern.constructor) return false;
  if (subject->fields.size() != pattern.fields.size()) return false;
  for (size_t i = 0; i < pattern.fields.size(); ++i) {
    if (!fits(pattern.fields[i], subject->fields[i], variables, frame)) return false;
  }
  return true;
}

Wire Walker::match(NodeId id, Wire subject, Frame& frame) {
  const std::vector<ScopeId>& arms = program_.graph.nodes[id].inner;
  for (size_t arm = 0; arm < arms.size(); ++arm) {
    std::span<const NodeId> variables = program_.graph.scopes[arms[arm]].variables;
    if (fits(program_.expr(id).patterns[arm], subject, variables, frame)) return run(arms[arm], frame);
  }
  refuse("with no pattern that fits");
}

/// ONNX tests at the end of a round, so what comes before the if is drafted before the loop, at both ends of its body,
/// and after it. Only what each place needs is written.
Wire Walker::repeat(NodeId id, const Loop& loop, std::span<const Wire> arguments) {
  if (++depth_ > kDeepestCall) refuse("of a function whose recursion is no plain loop");
  const std::vector<ScopeId>& branches = program_.graph.nodes[loop.choice].inner;
  const auto upToChoice = [&](Wire state) -> Frame& {
    Frame& frame = enter(loop.function, state->fields);
    run(program_.graph.nodes[loop.function->source].inner[0], frame, loop.choice);
    sketch_.source = id;
    return frame;
  };
  const auto goesOn = [&](Wire state) {
    const Wire truth = truthOf(valueOf(program_.nodes[loop.choice].arguments[0], upToChoice(state)));
    return loop.again == 0 ? truth : ~truth;
  };
  const Wire initial = sketch_.tuple({arguments.begin(), arguments.end()});
  Wires inputs = {Wire(), goesOn(initial)};
  for (const Wire tensor : tensorsIn(initial)) inputs.push_back(tensor);
  std::vector<Type> types;
  addCommonTypes(initial, initial, types);
  // An extent that a round changes is open in the next, so the body is drafted until its types hold for every round.
  for (const size_t first = sketch_.position();; sketch_.takeFrom(first)) {
    Wires carried = mapped(types, [&](const Type& type) { return sketch_.add(type); });
    const Wire state = withTensors(initial, carried);
    Frame& frame = upToChoice(state);
    run(branches[loop.again], frame, loop.call);
    const std::span<const NodeId> passed = std::span(program_.nodes[loop.call].arguments).subspan(1);
    const Wire next = sketch_.tuple(mapped(passed, [&](NodeId each) { return valueOf(each, frame); }));
    const std::vector<Type> assumed = std::exchange(types, {});
    addCommonTypes(state, next, types);
    if (types != assumed) continue;
    Wires outputs = tensorsIn(next);
    outputs.insert(outputs.begin(), goesOn(next));
    carried.insert(carried.begin(), {sketch_.add(Type::tensor(DType::Int64, {})), sketch_.add(outputs[0]->type)});
    Body body = sketch_.bodyFrom(first, "body", carried, outputs);
    Draft& draft = sketch_.draft("Loop", inputs);
    draft.bodies.push_back(std::move(body));
    const Wire result = run(branches[1 - loop.again], upToChoice(withTensors(initial, addOutputs(draft, types))));
    --depth_;
    return result;
  }
}

}  // namespace relayscope::to_onnx
