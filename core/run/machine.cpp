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

Occasion Machine::occasionOf(NodeId source) const {
  return {statement_, frames_.empty() ? 0 : frames_.back().call, source};
}

void Machine::store(NodeId id, Value value, NodeId source) {
  if (program_.nodes[id].enclosure != kNoId) {
    if (trace_.plan().key.given.contains(id)) value = trace_.values[id];
    value = packed(std::move(value));
    trace_.record(id, value, occasionOf(source));
  } else {
    value = unpacked(value);
    if (frames_.empty() && trace_.watcher == nullptr) trace_.histories().note(id, occasionOf(source));
  }
  local(id) = std::move(value);
}

void Machine::recordUnseen(const KernelNodes& nodes, const Occasion& occasion) {
  for (const NodeId member : nodes.members) {
    if (std::ranges::count(nodes.outputs, member) == 0) trace_.record(member, {}, occasion);
  }
}

void Machine::start(NodeId statement) {
  guard_.beginStatement();
  kernelName_ = kPlainKernel;
  statement_ = statement;
  execute(statement);
  if (!isBusy()) arguments_.clear();
}

void Machine::advance() {
  const auto recordedBytes = [&] { return trace_.watcher == nullptr ? trace_.histories().earlierBytes() : 0; };
  const int64_t live = Buffer::liveBytes();
  const double recorded = recordedBytes();
  Cursor& cursor = cursors_.back();
  for (; !cursor.live.empty() && cursor.live[0].first <= cursor.next; cursor.live = cursor.live.subspan(1)) {
    local(cursor.live[0].second) = {};
  }
  const std::vector<NodeId>& statements = program_.blocks[cursor.scope].statements;
  cursor.next == statements.size() ? leave() : execute(statements[cursor.next++]);
  arguments_.clear();
  guard_.countNode(live, recordedBytes() - recorded);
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
    const Type& planned = trace_.plan().deductions[input].type;
    typesHold &= arguments_.emplace_back(read(input)).hasType(planned) || !planned.isStatic();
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
  recordUnseen(step, occasionOf());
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

void Machine::enter(ScopeId scope, NodeId owner, NodeId call) {
  const std::vector<NodeId>& variables = program_.graph.scopes[scope].variables;
  for (size_t i = 0; i < variables.size(); ++i) {
    store(variables[i], std::move(arguments_[i]), call == kNoId ? kNoId : program_.nodes[call].arguments[i + 1]);
  }
  auto uses = lastUses_.find(scope);
  if (uses == lastUses_.end()) uses = lastUses_.emplace(scope, findLastUses(trace_.plan(), scope)).first;
  cursors_.push_back({scope, 0, uses->second, owner, call != kNoId});
}

void Machine::leave() {
  const Cursor cursor = cursors_.back();
  cursors_.pop_back();
  const Program::Block& block = program_.blocks[cursor.scope];
  Value result = read(block.result);
  if (cursor.isCall) {
    for (const auto& [id, times] : frames_.back().waiting) {
      trace_.record(id, result, {statement_, frames_.back().call, block.result, times});
    }
    locals_.resize(frames_.back().firstLocal);
    frames_.pop_back();
    guard_.leaveCall();
  } else if (!trace_.plan().key.given.contains(block.result)) {
    const auto isAmong = [&](const std::vector<NodeId>& ids) { return std::ranges::count(ids, block.result) > 0; };
    if (isAmong(block.statements) || isAmong(program_.graph.scopes[cursor.scope].variables)) local(block.result) = {};
  }
  if (cursors_.empty()) shortcuts_ = {};
  store(cursor.owner, std::move(result), block.result);
}

void Machine::branch(NodeId id) {
  const Value& condition = arguments_[0];
  require(condition.isTensor() && condition.tensor().size() == 1, "the condition of an if must be one bool, but is ",
          condition.type());
  enter(program_.graph.nodes[id].inner[elementAt<double>(condition.tensor(), 0) != 0 ? 0 : 1], id);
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
    if (matches(patterns[arm], subject, arguments_)) return enter(program_.graph.nodes[id].inner[arm], id);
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
  if (function == program_.main && trace_.watcher == nullptr) trace_.histories().noteCallOfMain();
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
    frame.call = ++calls_;
    guard_.countTailCall(closure, arguments_, locals_.size() + slots);
  } else {
    frames_.push_back({function, closure, locals_.size(), ++calls_});
    guard_.enterCall(closure, locals_.size() + slots);
  }
  locals_.resize(locals_.size() + slots);
  enter(program_.graph.nodes[function].inner[0], owner, id);
}

bool Machine::callWhole(NodeId id, NodeId function) {
  // A watcher must see each node evaluated, which gives the same bits.
  WholeFunction* whole = trace_.watcher == nullptr ? trace_.plan().wholeFunction(function) : nullptr;
  if (whole == nullptr || std::ranges::any_of(arguments_, isPacked)) return false;
  std::vector<Value> inputs = arguments_;
  while (inputs.size() < whole->inputs.size()) inputs.push_back(trace_.values[whole->inputs[inputs.size()]]);
  const std::vector<Value> outputs = whole->dispatcher.runFunction(inputs);
  if (outputs.empty()) return false;
  Occasion occasion{statement_, ++calls_};
  recordUnseen(*whole, occasion);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (std::ranges::count(whole->members, whole->outputs[i]) > 0)
      trace_.record(whole->outputs[i], outputs[i], occasion);
  }
  for (size_t i = 0; i < arguments_.size(); ++i) {
    occasion.source = program_.nodes[id].arguments[i + 1];
    trace_.record(whole->inputs[i], inputs[i], occasion);
  }
  if (kernelName_ == kPlainKernel) kernelName_ = whole->dispatcher.kernelName();
  store(id, outputs[0], whole->outputs[0]);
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
