#include "core/run/loop_guard.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "core/base/elements.h"
#include "core/base/error.h"
#include "core/base/limits.h"

namespace relayscope {
namespace {

/// Shorter loops are not worth a search for repetition.
constexpr size_t kFirstMarkedRound = 8;

bool isScalar(const Value& value) { return value.isTensor() && value.tensor().size() == 1; }
bool isNumber(const Value& value) { return isScalar(value) && value.tensor().dtype() != DType::Bool; }
bool isSameCompound(const Value& left, const Value& right) { return &left.fields() == &right.fields(); }

/// False may also mean that it would be slow to tell.
bool areSame(const Value& left, const Value& right) {
  if (left.kind() != right.kind()) return false;
  if (left.isTuple()) return std::ranges::equal(left.fields(), right.fields(), areSame);
  if (!left.isTensor()) return isSameCompound(left, right);
  const Tensor& first = left.tensor();
  const Tensor& second = right.tensor();
  if (first.dtype() != second.dtype() || first.shape() != second.shape()) return false;
  if (first.data() == second.data() && first.strides() == second.strides()) return true;
  constexpr size_t kComparedBytes = 4096;
  return first.byteSize() <= kComparedBytes && first.isRowMajor() && second.isRowMajor() &&
         std::ranges::equal(first.bytes(), second.bytes());
}

/// Finds the calls that a block ends with, and the values that choose among them and their callees.
void followTails(const Program& program, ScopeId scope, std::vector<NodeId>& calls, std::vector<NodeId>& choosers) {
  const Program::Block& block = program.blocks[scope];
  const NodeId last = block.result;
  const ExprKind kind = program.expr(last).kind;
  if (block.statements.empty() || block.statements.back() != last) return;
  if (kind != ExprKind::Apply && kind != ExprKind::If && kind != ExprKind::Match) return;
  choosers.push_back(program.nodes[last].arguments[0]);
  if (kind == ExprKind::Apply) calls.push_back(last);
  for (const ScopeId branch : program.graph.nodes[last].inner) followTails(program, branch, calls, choosers);
}

/// The positions of the parameters that its last branches depend on, in this round or a later one. If a round is given
/// the same values for them as an earlier one, the loop never ends, unless it writes to a reference.
std::vector<size_t> decidersOf(const Program& program, NodeId function) {
  const std::vector<NodeId>& parameters = program.graph.bodyOf(function).variables;
  std::vector<NodeId> calls;
  std::vector<NodeId> pending;
  followTails(program, program.graph.nodes[function].inner[0], calls, pending);
  std::vector<size_t> deciders;
  for (std::set<NodeId> seen; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    const Program::Node& node = program.nodes[id];
    if (node.function != function || !seen.insert(id).second) continue;
    const bool isFunction = program.expr(id).kind == ExprKind::Function;
    const std::vector<NodeId>& used = isFunction ? program.routines.at(id).captures : node.arguments;
    pending.insert(pending.end(), used.begin(), used.end());
    for (const ScopeId scope : program.graph.nodes[id].inner) pending.push_back(program.blocks[scope].result);
    const auto position = static_cast<size_t>(std::ranges::find(parameters, id) - parameters.begin());
    if (position == parameters.size()) continue;
    deciders.push_back(position);
    for (const NodeId call : calls) {
      const std::vector<NodeId>& arguments = program.nodes[call].arguments;
      if (position + 1 < arguments.size()) pending.push_back(arguments[position + 1]);
    }
  }
  return deciders;
}

}  // namespace

void LoopGuard::countNode(int64_t liveBefore, double recordedBytes) {
  heldBytes_ += Buffer::liveBytes() - liveBefore - static_cast<int64_t>(recordedBytes);
}

bool LoopGuard::Loop::comesNearer(NodeId comparison, double distance) {
  double& least = distances.try_emplace(comparison, distance).first->second;
  if (distance >= least) return false;
  least = distance;
  return true;
}

void LoopGuard::watch(NodeId id, std::span<const Value> operands, const Value& result) {
  const bool isTruth = isScalar(result) && result.tensor().dtype() == DType::Bool;
  if (!isTruth || calls_.empty() || operands.size() != 2 || !std::ranges::all_of(operands, isNumber)) return;
  // A whole number cannot fall for ever.
  const double distance =
      std::floor(std::abs(elementAt<double>(operands[0].tensor(), 0) - elementAt<double>(operands[1].tensor(), 0)));
  if (std::isnan(distance) || distance > limits::kFarthestBound) return;
  Loop& loop = calls_.back();
  if (loop.comesNearer(id, distance)) loop.stalled = 0;
  // A recursion compares once in each call, and a loop may leave its comparison to a function.
  if (loop.round > 0 || calls_.size() < 2) return;
  Loop& caller = calls_[calls_.size() - 2];
  if (caller.comesNearer(id, distance)) caller.stalled = loop.stalled = 0;
}

void LoopGuard::enterCall(const Value& closure, size_t locals) {
  calls_.push_back({closure, calls_.empty() ? 0 : calls_.back().stalled + 1});
  checkLimits(locals);
}

void LoopGuard::countTailCall(const Value& closure, std::span<const Value> arguments, size_t locals) {
  Loop& loop = calls_.back();
  ++loop.round;
  ++loop.stalled;
  checkLimits(locals);
  if (!isSameCompound(closure, loop.closure)) {
    loop.closure = closure;
    loop.markedRound = 0;
  }
  if (loop.round >= kFirstMarkedRound && !program_.writesReferences) checkRepetition(loop, arguments);
}

void LoopGuard::checkLimits(size_t locals) const {
  const size_t stalled = calls_.back().stalled;
  const bool isAimless = stalled > limits::kUnweighedRounds;
  if (calls_.size() > limits::kCallDepth || locals > limits::kLiveLocals) {
    fail(ErrorCode::Limit, "calls are nested ", calls_.size(), " deep, beyond the limit",
         isAimless ? "; does this recursion ever end?" : "");
  }
  if (stalled > limits::kAimlessRounds) {
    fail(ErrorCode::Limit, "a loop has made ", limits::kAimlessRounds,
         " calls without a counter coming nearer to a bound, which is the limit; if it does end, give it a trip count");
  }
  if (isAimless && heldBytes_ > limits::kLoopBytes) {
    fail(ErrorCode::Limit, stalled, " calls have piled up more than ", limits::kLoopBytes >> 20,
         " MiB of tensors without a counter coming nearer to a bound, which is the limit");
  }
}

// Brent's method: marking the rounds that are powers of two finds a cycle of any length.
void LoopGuard::checkRepetition(Loop& loop, std::span<const Value> arguments) {
  const auto [entry, isNew] = deciders_.try_emplace(loop.closure.tag());
  if (isNew) entry->second = decidersOf(program_, entry->first);
  const std::vector<size_t>& deciders = entry->second;
  const auto repeats = [&](size_t position) { return areSame(arguments[position], loop.marked[position]); };
  if (loop.markedRound > 0 && std::ranges::all_of(deciders, repeats)) {
    fail(ErrorCode::Limit, "this loop never ends: all that decides whether it calls itself again is the same in round ",
         loop.round, " as in round ", loop.markedRound);
  }
  if (!std::has_single_bit(loop.round)) return;
  loop.marked.assign(arguments.size(), {});
  for (const size_t position : deciders) loop.marked[position] = arguments[position];
  loop.markedRound = loop.round;
}

}  // namespace relayscope
