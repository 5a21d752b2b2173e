#include "core/run/machine.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/run/sequence.h"

namespace relayscope {

// Main's own call has no frame: its locals are the trace's values.
Value& Machine::local(NodeId id) {
  return frames_.empty() ? trace_.values[id] : locals_[frames_.back().firstLocal + program_.nodes[id].slot];
}

const Value& Machine::read(NodeId id) {
  const NodeId function = program_.nodes[id].function;
  if (frames_.empty() || function == kNoId) return trace_.values[id];
  const Frame& frame = frames_.back();
  if (function == frame.function) return local(id);
  if (id == frame.function) return frame.closure;
  const std::vector<NodeId>& captures = program_.routines.at(frame.function).captures;
  return frame.closure
      .fields()[static_cast<size_t>(std::lower_bound(captures.begin(), captures.end(), id) - captures.begin())];
}

void Machine::store(NodeId id, Value value) {
  if (program_.nodes[id].enclosure != kNoId) {
    if (trace_.plan().key.given.contains(id)) value = trace_.values[id];
    value = packed(std::move(value));
    trace_.record(id, value);
  } else {
    value = unpacked(value);
  }
  local(id) = std::move(value);
}

void Machine::start(NodeId statement) {
  guard_.beginStatement();
  kernelName_ = kPlainKernel;
  execute(statement);
}

void Machine::advance() {
  Cursor& cursor = cursors_.back();
  const int64_t live = Buffer::liveBytes();
  const double recorded = trace_.heldBytes();
  cursor.next == cursor.block->statements.size() ? leave() : execute(cursor.block->statements[cursor.next++]);
  guard_.countNode(live, trace_.heldBytes() - recorded);
}

void Machine::execute(NodeId id) {
  const auto& steps = trace_.plan().innerSteps;
  const auto step = steps.find(id);
  if (step == steps.end() || trace_.watcher != nullptr) return executeAlone(id);
  if (id == step->second->members.back()) executeGroup(*step->second);
}

void Machine::executeGroup(const Step& step) {
  arguments_.clear();
  bool typesHold = true;
  // The kernel was made for the types that the function declares, which no call checks.
  for (const NodeId input : step.inputs) {
    typesHold &= arguments_.emplace_back(read(input)).hasType(trace_.plan().types[input]);
  }
  std::vector<Value> results(step.outputs.size());
  std::string_view kernel;
  try {
    if (typesHold) kernel = runLoaded(*step.kernel, arguments_, results);
  } catch (const Error& error) {
    throw attributeTo(program_.expr(step.members[0]), error);
  }
  if (kernel.empty()) {
    for (const NodeId member : step.members) executeAlone(member);
    return;
  }
  if (kernelName_ == kPlainKernel) kernelName_ = kernel;
  for (const NodeId member : step.members) trace_.evaluated[member] = true;
  for (size_t i = 0; i < results.size(); ++i) store(step.outputs[i], std::move(results[i]));
}

void Machine::executeAlone(NodeId id) {
  if (program_.nodes[id].enclosure != kNoId && trace_.plan().key.given.contains(id)) return store(id, {});
  arguments_.clear();
  for (const NodeId argument : program_.nodes[id].arguments) arguments_.push_back(read(argument));
  if (!program_.isControl(id)) return executeOperator(id);
  try {
    executeControl(id);
  } catch (const Error& error) {
    throw attributeTo(program_.expr(id), error);
  }
}

void Machine::executeOperator(NodeId id) {
  const ExprNode& expr = program_.expr(id);
  for (Value& argument : arguments_) {
    const bool staysPacked = &argument == arguments_.data() && isPacked(argument) && is(expr.op, Family::Sequence);
    if (!argument.isTensor() && expr.kind == ExprKind::Call && !staysPacked) argument = unpacked(argument);
  }
  Value value = trace_.watcher == nullptr ? evaluate(id, arguments_) : trace_.watcher->evaluate(id, arguments_);
  guard_.watch(id, arguments_, value);
  store(id, std::move(value));
  if (kernelName_ == kPlainKernel) kernelName_ = trace_.plan().kernelOf(id);
}

Value Machine::evaluate(NodeId id, std::span<const Value> arguments) {
  const ExprNode& expr = program_.expr(id);
  try {
    if (Value value = shortcuts_.evaluate(id, expr, arguments)) return value;
  } catch (const Error& error) {
    throw attributeTo(expr, error);
  }
  if (expr.kind == ExprKind::Tuple || arguments.empty() || !isPacked(arguments[0])) {
    return trace_.plan().evaluate(id, arguments);
  }
  std::vector<Value> plain(arguments.begin(), arguments.end());
  plain[0] = unpacked(plain[0]);
  return trace_.plan().evaluate(id, plain);
}

void Machine::executeControl(NodeId id) {
  switch (program_.expr(id).kind) {
    case ExprKind::If:
      return branch(id);
    case ExprKind::Match:
      return match(id);
    case ExprKind::Apply:
      return apply(id);
    case ExprKind::Function: {
      std::vector<Value> captured;
      for (const NodeId capture : program_.routines.at(id).captures) captured.push_back(packed(read(capture)));
      return store(id, Value::compound(ValueKind::Closure, id, std::move(captured)));
    }
    case ExprKind::RefCreate:
      return store(id, Value::compound(ValueKind::Reference, 0, {arguments_[0]}));
    default:
      return access(id);
  }
}

void Machine::enter(ScopeId scope, NodeId owner, bool isCall) {
  const std::vector<NodeId>& variables = program_.graph.scopes[scope].variables;
  for (size_t i = 0; i < variables.size(); ++i) store(variables[i], std::move(arguments_[i]));
  cursors_.push_back({&program_.blocks[scope], 0, owner, isCall});
}

void Machine::leave() {
  const Cursor cursor = cursors_.back();
  cursors_.pop_back();
  Value result = read(cursor.block->result);
  if (cursor.isCall) {
    for (const auto& [id, times] : frames_.back().waiting) trace_.record(id, result, times);
    locals_.resize(frames_.back().firstLocal);
    frames_.pop_back();
    guard_.leaveCall();
  } else {
    for (const NodeId id : cursor.block->statements) {
      if (!trace_.plan().key.given.contains(id)) local(id) = {};
    }
  }
  if (cursors_.empty()) shortcuts_ = {};
  store(cursor.owner, std::move(result));
}

void Machine::branch(NodeId id) {
  const Value& condition = arguments_[0];
  require(condition.isTensor() && condition.tensor().size() == 1, "the condition of an if must be one bool, but is ",
          condition.type());
  enter(program_.graph.nodes[id].inner[elementAt<double>(condition.tensor(), 0) != 0 ? 0 : 1], id, false);
}

bool Machine::matches(const Pattern& pattern, const Value& value, std::vector<Value>& bound) const {
  if (pattern.kind == Pattern::Kind::Variable) bound.push_back(value);
  if (pattern.kind == Pattern::Kind::Variable || pattern.kind == Pattern::Kind::Wildcard) return true;
  if (isPacked(value)) return matches(pattern, unpacked(value), bound);
  const auto tag = program_.constructorTags.find(pattern.constructor);
  const bool sameKind =
      pattern.kind == Pattern::Kind::Tuple
          ? value.isTuple()
          : value.kind() == ValueKind::Data && tag != program_.constructorTags.end() && value.tag() == tag->second;
  return sameKind &&
         std::equal(pattern.fields.begin(), pattern.fields.end(), value.fields().begin(), value.fields().end(),
                    [&](const Pattern& part, const Value& field) { return matches(part, field, bound); });
}

void Machine::match(NodeId id) {
  const Value subject = arguments_[0];
  const std::vector<Pattern>& patterns = program_.expr(id).patterns;
  for (size_t arm = 0; arm < patterns.size(); ++arm) {
    arguments_.clear();
    if (matches(patterns[arm], subject, arguments_)) return enter(program_.graph.nodes[id].inner[arm], id, false);
  }
  std::string constructor = "the value";
  for (const auto& [name, tag] : program_.constructorTags) {
    if (subject.kind() == ValueKind::Data && subject.tag() == tag) constructor = name;
  }
  fail(ErrorCode::Evaluation, "no pattern of the match fits ", constructor);
}

void Machine::apply(NodeId id) {
  const Value callee = arguments_[0];
  arguments_.erase(arguments_.begin());
  require(callee.kind() == ValueKind::Closure, "cannot call a value that is not a function");
  if (program_.expr(callee.tag()).kind == ExprKind::Function) return call(id, callee);
  store(id, Value::compound(ValueKind::Data, program_.nodes[callee.tag()].tag, arguments_));
}

void Machine::call(NodeId id, const Value& closure) {
  const NodeId function = closure.tag();
  const size_t expected = program_.graph.bodyOf(function).variables.size();
  require(arguments_.size() == expected, "the function takes ", countOf(expected, "argument"), ", but is given ",
          arguments_.size());
  if (callWhole(id, function)) return;

  NodeId owner = id;
  const size_t slots = program_.routines.at(function).slots;
  if (program_.nodes[id].isTail && !frames_.empty()) {
    // The caller's frame is reused, and the nodes that would have passed the result along get it at the end.
    Frame& frame = frames_.back();
    for (bool left = false; !left; cursors_.pop_back()) {
      if (program_.nodes[owner].enclosure != kNoId) ++frame.waiting[owner];
      owner = cursors_.back().owner;
      left = cursors_.back().isCall;
    }
    locals_.resize(frame.firstLocal);
    frame.function = function;
    frame.closure = closure;
    guard_.countTailCall(closure, arguments_, locals_.size() + slots);
  } else {
    frames_.push_back({function, closure, locals_.size()});
    guard_.enterCall(closure, locals_.size() + slots);
  }
  locals_.resize(locals_.size() + slots);
  enter(program_.graph.nodes[function].inner[0], owner, true);
}

bool Machine::callWhole(NodeId id, NodeId function) {
  // A watcher must see each node evaluated, which gives the same bits.
  WholeFunction* whole = trace_.watcher == nullptr ? trace_.plan().wholeFunction(function) : nullptr;
  if (whole == nullptr || std::ranges::any_of(arguments_, isPacked)) return false;
  std::vector<Value> inputs = arguments_;
  while (inputs.size() < whole->inputs.size()) inputs.push_back(trace_.values[whole->inputs[inputs.size()]]);
  const std::vector<Value> outputs = whole->dispatcher.runFunction(inputs);
  if (outputs.empty()) return false;
  for (size_t i = 0; i < arguments_.size(); ++i) trace_.record(whole->inputs[i], inputs[i]);
  for (const NodeId member : whole->members) trace_.evaluated[member] = true;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const bool isMember = i > 0 || std::count(whole->inputs.begin(), whole->inputs.end(), whole->outputs[0]) == 0;
    if (isMember) trace_.record(whole->outputs[i], outputs[i]);
  }
  if (kernelName_ == kPlainKernel) kernelName_ = whole->dispatcher.kernelName();
  store(id, outputs[0]);
  return true;
}

void Machine::access(NodeId id) {
  const Value& reference = arguments_[0];
  require(reference.kind() == ValueKind::Reference, operationName(program_.expr(id)), " needs a reference");
  if (program_.expr(id).kind == ExprKind::RefRead) return store(id, reference.fields()[0]);
  trace_.writeReference(reference, arguments_[1]);
  store(id, Value::tuple(std::vector<Value>{}));
}

}  // namespace relayscope
