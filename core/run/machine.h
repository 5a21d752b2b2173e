// The interpreter for functions, branches, data types and references. Its stack is on the heap, so that recursion
// cannot overflow the engine's, and so that it can stop after any node and go on later.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "core/run/last_uses.h"
#include "core/run/loop_guard.h"
#include "core/run/shortcuts.h"
#include "core/run/trace.h"

namespace relayscope {

class Machine {
 public:
  explicit Machine(Trace& trace) : trace_(trace), program_(trace.plan().program()), guard_(program_) {}

  /// Begins one of main's own statements, whose dependencies are in the trace's values. Its value will be put there.
  void start(NodeId statement);
  bool isBusy() const { return !cursors_.empty(); }
  /// Evaluates the next node, or leaves a finished block.
  void advance();
  /// The first kernel but the plain one that the statement has used, which in a fused function is the heavy one.
  std::string_view kernelName() const { return kernelName_; }

  /// The value of a call, tuple or field inside a function or branch. A watcher is asked in its place, and may ask it.
  Value evaluate(NodeId id, std::span<const Value> arguments);
  /// Null unless that value was a small change to a large operand.
  const Edit* lastEdit() const { return shortcuts_.edit(); }

 private:
  /// One call of a function.
  struct Frame {
    NodeId function;
    Value closure;
    size_t firstLocal;
    uint64_t call;
    /// Nodes that tail calls left waiting for this call's result, and how often.
    std::map<NodeId, size_t> waiting{};
  };

  /// A block that is being run, for the value of `owner`.
  struct Cursor {
    ScopeId scope;
    size_t next;
    /// The locals that have yet to be released.
    std::span<const LastUses::value_type> live;
    NodeId owner;
    bool isCall;
  };

  Value& local(NodeId id);
  const Value& read(NodeId id);
  Occasion occasionOf(NodeId source = kNoId) const;
  /// `source` is the node whose value it passes on, if there is one.
  void store(NodeId id, Value value, NodeId source = kNoId);
  /// For the members of a kernel whose values were never made.
  void recordUnseen(const KernelNodes& nodes, const Occasion& occasion);
  void execute(NodeId id);
  void executeAlone(NodeId id);
  void executeOperator(NodeId id);
  void executeGroup(const Step& step);
  void executeControl(NodeId id);
  /// The scope's variables take the arguments. `call` is the node that calls it, if it is a function's body.
  void enter(ScopeId scope, NodeId owner, NodeId call = kNoId);
  void leave();
  void branch(NodeId id);
  void match(NodeId id);
  bool matches(const Pattern& pattern, const Value& value, std::vector<Value>& bound) const;
  void apply(NodeId id);
  void call(NodeId id, const Value& closure);
  bool callWhole(NodeId id, NodeId function);
  void access(NodeId id);

  Trace& trace_;
  const Program& program_;
  std::vector<Frame> frames_;
  std::vector<Cursor> cursors_;
  std::vector<Value> locals_;
  /// Of the node being evaluated.
  std::vector<Value> arguments_;
  std::unordered_map<ScopeId, LastUses> lastUses_;
  NodeId statement_ = kNoId;
  uint64_t calls_ = 0;
  LoopGuard guard_;
  Shortcuts shortcuts_;
  std::string_view kernelName_ = kPlainKernel;
};

}  // namespace relayscope
