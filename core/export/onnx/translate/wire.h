// Nodes that are drafted but have no names yet, and the values that pass between them.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/export/onnx/graph.h"
#include "core/ir/indexed_graph.h"

namespace relayscope::to_onnx {

using Ints = std::vector<int64_t>;

class Sketch;
struct Frame;
struct Slot;

/// A handle to a value, which its sketch owns. A null one is an optional input that is left out.
class Wire {
 public:
  Wire() = default;
  explicit Wire(Slot* slot) : slot_(slot) {}

  explicit operator bool() const { return slot_ != nullptr; }
  Slot* operator->() const { return slot_; }
  bool is(Wire other) const { return slot_ == other.slot_; }

  DType dtype() const;
  const Shape& shape() const;
  size_t rank() const { return shape().size(); }
  /// Its elements if they are known as the file is written, and otherwise null.
  const Tensor* known() const;

  /// These give an attribute to the node that has just made it.
  Wire with(const char* name, int64_t value) const;
  Wire with(const char* name, const Ints& values) const;
  Wire withReal(const char* name, double value) const;
  Wire withText(const char* name, std::string_view value) const;
  /// Only if it is not 0, so that older opsets can have the node.
  Wire withAny(const char* name, int64_t value) const { return value == 0 ? *this : with(name, value); }

 private:
  Slot* slot_ = nullptr;
};

using Wires = std::vector<Wire>;

struct Draft;
using Drafts = std::vector<std::unique_ptr<Draft>>;

/// A branch, or the body of a loop.
struct Body {
  const char* attribute;
  Wires inputs;
  Drafts drafts;
  Wires outputs;
};

struct Draft {
  /// Without its names.
  Node node;
  Wires inputs;
  Wires outputs{};
  std::vector<Body> bodies{};
  /// The Relay node whose work it does.
  NodeId source = kNoId;
};

/// Only tensors reach the file. Tuples, data and functions are taken apart while it is written.
struct Slot {
  enum class Kind : uint8_t { Tensor, Tuple, Data, Function, Failed };

  Sketch* sketch;
  Kind kind = Kind::Tensor;
  Type type{};
  Tensor value{};
  /// Whether it becomes an initializer when a node reads it.
  bool isLiteral = false;
  bool isNeeded = false;
  /// Once it is in the file.
  std::string name{};
  /// What it should be called, if not after its node.
  std::string hint{};
  /// The Relay node whose value it was made to hold. For a function or data, that function or constructor.
  NodeId source = kNoId;
  /// Valid until the draft is written.
  Draft* maker = nullptr;
  Wires fields{};
  /// What a function has captured.
  Frame* frame = nullptr;
};

/// The tensors of a value, in order.
Wires tensorsIn(Wire value);

/// Holds every value of a file, and the drafts of the statement that is being translated.
class Sketch {
 public:
  Wire add(const Type& type, Slot::Kind kind = Slot::Kind::Tensor);
  Wire literal(const Tensor& value);
  Wire tuple(const Wires& fields);
  Draft& draft(const char* op, std::span<const Wire> inputs);
  Wire addOutput(Draft& draft, const Type& type);

  /// Takes out the drafts from the position `first` on.
  Drafts takeFrom(size_t first);
  /// The same as a subgraph, which must itself make each of its outputs.
  Body bodyFrom(size_t first, const char* attribute, const Wires& inputs, const Wires& outputs);
  size_t position() const { return drafts_.size(); }

  int64_t opset = 0;
  /// The Relay node that is being translated.
  NodeId source = kNoId;

 private:
  std::deque<Slot> slots_;
  Drafts drafts_;
};

}  // namespace relayscope::to_onnx
