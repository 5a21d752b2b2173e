// An ONNX model that is being put together. Its tensors are shared with the model that it is written from.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/import/onnx/read/proto.h"
#include "core/ir/type.h"

namespace relayscope::to_onnx {

/// ONNX's number for a dtype.
int64_t elementTypeOf(DType dtype);

/// The first IR version that has the opset.
int64_t irVersionFor(int64_t opset);
/// Earlier files list every initializer as an input, and a run can replace none.
inline constexpr int64_t kFirstIrWithDefaults = 4;

struct Initializer {
  std::string name;
  /// It may be deferred, or of any strides.
  Tensor value{};
  /// Only if it is not the dtype's own, as for 4-bit integers that are held in bytes.
  int64_t elementType = 0;
  /// In place of a value that no tensor can hold, such as strings: the whole message.
  std::string encoded{};
};

struct Graph;

struct Attribute {
  using Kind = onnx::AttributeProto::Kind;

  static Attribute integer(std::string name, int64_t value);
  static Attribute integers(std::string name, std::vector<int64_t> values);
  static Attribute real(std::string name, double value);
  static Attribute reals(std::string name, std::vector<double> values);
  static Attribute text(std::string name, std::string value);
  static Attribute texts(std::string name, std::vector<std::string> values);
  static Attribute tensor(std::string name, Tensor value);
  static Attribute graph(std::string name, Graph value);

  std::string name;
  Kind kind = Kind::Other;
  /// A single value is a list of one.
  std::vector<double> floats{};
  std::vector<int64_t> ints{};
  std::vector<std::string> strings{};
  std::vector<Initializer> tensors{};
  // An initialiser here would need the whole of Graph in Clang 14.
  std::vector<Graph> graphs;
  /// For Kind::Other: the whole message.
  std::string encoded{};
};

struct Node {
  /// Null if it has none of that name.
  const Attribute* attribute(std::string_view wanted) const;

  std::string name;
  std::string op;
  /// An optional one that is left out is "".
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  std::vector<Attribute> attributes{};
  std::string domain{};
  /// The model's layer whose work it does, or "".
  std::string layer{};
  /// Encoded fields that are only passed on, such as its metadata. So in the other messages.
  std::string rest{};
};

/// The declaration of an input, an output or an inner tensor.
struct Port {
  std::string name;
  /// What is unknown is not declared.
  Type type{};
  /// Unless it is empty, the whole message as it came, which is written in place of `name` and `type`.
  std::string encoded{};
};

struct Graph {
  std::string name = "main";
  /// Each after those that it reads.
  std::vector<Node> nodes{};
  std::vector<Initializer> initializers{};
  std::vector<Port> inputs{};
  std::vector<Port> outputs{};
  std::vector<Port> declared{};
  std::string rest{};
};

/// The tensors that a node reads: its inputs, and what its subgraphs take from outside.
std::vector<std::string> tensorsReadBy(const Node& node);

/// Removes the nodes, initializers and declarations that no output needs. Inputs stay.
void prune(Graph& graph);

/// Hands out names that nothing else in a file has.
class UniqueNames {
 public:
  void reserve(const std::string& name) { taken_.insert(name); }
  bool has(const std::string& name) const { return taken_.contains(name); }
  /// The name itself if it is free, and otherwise with a counter.
  std::string take(const std::string& wanted);

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, size_t> counters_;
};

struct File {
  /// 0 for the least that its opsets need.
  int64_t irVersion = 0;
  /// By domain, ONNX's own being "".
  std::map<std::string, int64_t> opsets{};
  Graph graph{};
  /// What is known of the main graph's tensors. It is not written.
  std::unordered_map<std::string, Type> types{};
  /// These hold every name that is in use, in subgraphs too.
  UniqueNames tensorNames{};
  UniqueNames nodeNames{};
  /// With the model's functions.
  std::string rest{};
};

/// Gives an input the value that it has unless a run gives another.
void addDefault(File& file, const std::string& input, const Tensor& value);

}  // namespace relayscope::to_onnx
