// Converts layers to float16 or bfloat16, with casts only where a converted layer meets one in float32.
//
//   y = Mul(x, w); z = Add(y, y)  with Add kept   becomes
//   x_float16 = Cast(x); y = Mul(x_float16, w); y_float32 = Cast(y); z = Add(y_float32, y_float32)
//
// onnxruntime has no kernels for bfloat16 on a CPU. So in the portable form of that dtype every layer stays in float32,
// and a pair of casts rounds what a converted layer reads and gives.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/base/half_arrays.h"
#include "core/base/message.h"
#include "core/base/stored.h"
#include "core/export/onnx/mixed/half_support.h"
#include "core/export/onnx/mixed/mixer.h"

namespace relayscope::to_onnx {
namespace {

/// As in onnxruntime's converter, a finite value stays finite and only zero becomes zero.
Tensor narrowed(const Tensor& weight, DType dtype) {
  const Tensor values = weight.loaded().rowMajor();
  Tensor result = Tensor::uninitialized(dtype, values.shape());
  const float* from = values.data<float>();
  auto* to = result.data<uint16_t>();
  narrowToHalves(dtype, from, to, values.size());
  const uint16_t infinity = dtype == DType::Float16 ? 0x7C00 : 0x7F80;
  for (size_t i = 0; i < values.size(); ++i) {
    const int magnitude = to[i] & 0x7FFF;
    if (magnitude == infinity && std::isfinite(from[i])) --to[i];
    if (magnitude == 0 && from[i] != 0) ++to[i];
  }
  return result;
}

void setAttribute(Node& node, Attribute attribute) {
  std::erase_if(node.attributes, [&](const Attribute& old) { return old.name == attribute.name; });
  node.attributes.push_back(std::move(attribute));
}

bool hasSubgraphs(const Node& node) {
  return std::ranges::any_of(node.attributes, [](const Attribute& attribute) { return !attribute.graphs.empty(); });
}

class HalfMixer final : public Mixer {
 public:
  HalfMixer(File source, DType dtype, Form form)
      : Mixer(std::move(source), dtype), onlyRounds_(dtype == DType::BFloat16 && form == Form::Portable) {
    survey(source_.graph, flow_);
  }

  File mix(const NameSet& keep) override;
  Names excluded(const NameSet& keep) const override {
    Names names;
    addExcluded(source_.graph, flow_, keep, names);
    return names;
  }

 private:
  class Conversion;

  void survey(const Graph& graph, const Flow& flow);
  /// Why the node stays in float32, or null.
  const char* obstacle(const Node& node, const Flow& flow) const;
  bool converts(const Node& node, const NameSet& keep) const {
    return convertible_.contains(&node) && !keep.contains(node.layer);
  }
  /// Whether anything needs the constant's float32 values.
  bool isNeededWhole(const std::string& constant, const Flow& flow, const NameSet& keep) const;
  void addExcluded(const Graph& graph, const Flow& flow, const NameSet& keep, Names& names) const;
  const Tensor& halfOf(const Tensor& weight);

  const bool onlyRounds_;
  std::unordered_set<const void*> convertible_;
  /// By the address of the weight's shape, which all copies of its handle share. The weight is held to keep it in use.
  std::unordered_map<const void*, std::pair<Tensor, Tensor>> halves_;
};

/// Of one graph. Its inputs and outputs, and what its subgraphs read, keep their names and dtypes.
class HalfMixer::Conversion {
 public:
  Conversion(HalfMixer& mixer, const NameSet& keep, File& file, const Flow& flow, NameMap& weights, Graph& graph)
      : mixer_(mixer), keep_(keep), file_(file), flow_(flow), weights_(weights), graph_(graph) {}

  /// `graph` begins as a copy of `source`.
  void run(const Graph& source);

 private:
  /// Whether the constant can change its dtype under its own name, in which case it is noted as changed.
  bool claims(const std::string& constant);
  bool isRetyped(const std::string& tensor) const { return halves_.contains(tensor) && halves_.at(tensor) == tensor; }
  void addConverted(Node node);
  void addUnconverted(const Node& source);
  void retypeAttributes(Node& node);
  void addResult(const std::string& made, const std::string& name);
  std::string takeName(const std::string& tensor, DType dtype) {
    return file_.tensorNames.take(concat(tensor, '_', dtype));
  }
  const std::string& half(const std::string& tensor);
  /// The float32 form of a tensor that is in half precision.
  const std::string& widened(const std::string& tensor);

  HalfMixer& mixer_;
  const NameSet& keep_;
  File& file_;
  const Flow& flow_;
  /// The converted copies of constants, which all graphs share, by the address of their values.
  NameMap& weights_;
  Graph& graph_;
  NameMap halves_;
  NameMap widened_;
};

void HalfMixer::survey(const Graph& graph, const Flow& flow) {
  for (const Node& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      for (const Graph& inner : attribute.graphs) survey(inner, Flow(source_, inner, &flow));
    }
    if (node.layer.empty() || hasSubgraphs(node) || flow.isConstant(node) || !flow.touchesFloat32(node)) continue;
    if (const char* reason = obstacle(node, flow)) {
      addFixed(node, reason);
    } else {
      convertible_.insert(&node);
      addUnit({&node}, flow);
    }
  }
}

const char* HalfMixer::obstacle(const Node& node, const Flow& flow) const {
  if (flow.isExact(node)) return "it works out shapes or indices";
  if (isBlockedByDefault(node)) return "onnxruntime's converter leaves this operator in float32";
  if (!takesHalves(node, onlyRounds_ ? DType::Float16 : dtype_, source_.opsets.at(""))) {
    return "its operator does not take this dtype";
  }
  const auto isUntyped = [&](const std::string& tensor) {
    const Use& use = flow[tensor];
    return !tensor.empty() && !use.type.isTensor() && (use.maker != &node || use.isUsed());
  };
  if (std::ranges::any_of(node.inputs, isUntyped) || std::ranges::any_of(node.outputs, isUntyped)) {
    return "it has a sequence, or a tensor of unknown type";
  }
  return nullptr;
}

bool HalfMixer::isNeededWhole(const std::string& constant, const Flow& flow, const NameSet& keep) const {
  const Use& use = flow[constant];
  return use.isOutput || use.isExact || std::ranges::any_of(use.readers, [&](const Node* reader) {
           return !readsShape(*reader) && !converts(*reader, keep);
         });
}

void HalfMixer::addExcluded(const Graph& graph, const Flow& flow, const NameSet& keep, Names& names) const {
  for (const Node& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      for (const Graph& inner : attribute.graphs) addExcluded(inner, Flow(source_, inner, &flow), keep, names);
    }
    if (node.name.empty() || hasSubgraphs(node) || isBlockedByDefault(node) || !flow.touchesFloat32(node)) continue;
    if (flow.isConstant(node)) {
      // onnxruntime rounds a Constant whoever reads it, which matters unless it is a number such as 2.
      const Tensor& value = flow[node.outputs[0]].constant;
      if (!value || !isNeededWhole(node.outputs[0], flow, keep)) continue;
      const double first = value.size() == 1 ? elementAt<double>(value, 0) : NAN;
      if (value.size() == 0 || roundTo(dtype_, first) == first) continue;
    }
    if (!converts(node, keep)) names.push_back(node.name);
  }
}

const Tensor& HalfMixer::halfOf(const Tensor& weight) {
  std::pair<Tensor, Tensor>& forms = halves_[&weight.shape()];
  if (!forms.second) {
    const auto narrow = [dtype = dtype_](const Tensor& values) { return narrowed(values, dtype); };
    const bool defers = staysInFile(weight) && weight.isRowMajor();
    forms = {weight, defers ? convertedInFile(weight, dtype_, weight.shape(), narrow) : narrow(weight)};
  }
  return forms.second;
}

File HalfMixer::mix(const NameSet& keep) {
  File file = source_;
  NameMap weights;
  Conversion(*this, keep, file, flow_, weights, file.graph).run(source_.graph);
  return file;
}

void HalfMixer::Conversion::run(const Graph& source) {
  for (Initializer& initializer : graph_.initializers) {
    if (claims(initializer.name)) initializer.value = mixer_.halfOf(initializer.value);
  }
  graph_.nodes.clear();
  for (const Node& node : source.nodes) {
    if (mixer_.converts(node, keep_)) {
      addConverted(node);
    } else {
      addUnconverted(node);
    }
  }
  std::erase_if(graph_.declared, [&](const Port& port) { return isRetyped(port.name); });
  prune(graph_);
}

bool HalfMixer::Conversion::claims(const std::string& constant) {
  if (!flow_[constant].isFloat32() || mixer_.isNeededWhole(constant, flow_, keep_)) return false;
  halves_[constant] = constant;
  return true;
}

void HalfMixer::Conversion::addUnconverted(const Node& source) {
  Node node = source;
  if (node.op == "Constant" && flow_.touchesFloat32(node) && flow_[node.outputs[0]].constant &&
      claims(node.outputs[0])) {
    node.attributes.clear();
    setAttribute(node, Attribute::tensor("value", mixer_.halfOf(flow_[node.outputs[0]].constant)));
  }
  for (std::string& input : node.inputs) {
    if (isRetyped(input) && !readsShape(node)) input = widened(input);
  }
  for (size_t i = 0; i < source.attributes.size(); ++i) {
    const std::vector<Graph>& graphs = source.attributes[i].graphs;
    for (size_t k = 0; k < graphs.size(); ++k) {
      const Flow flow(file_, graphs[k], &flow_);
      Conversion(mixer_, keep_, file_, flow, weights_, node.attributes[i].graphs[k]).run(graphs[k]);
    }
  }
  graph_.nodes.push_back(std::move(node));
}

void HalfMixer::Conversion::addConverted(Node node) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    std::string& input = node.inputs[i];
    if (!flow_[input].isFloat32()) continue;
    if (!isResizeSetting(node, i)) {
      input = mixer_.onlyRounds_ ? widened(input) : half(input);
    } else if (isRetyped(input)) {
      input = widened(input);
    }
  }
  if (!mixer_.onlyRounds_) retypeAttributes(node);
  const Names names = node.outputs;
  for (size_t i = 0; i < names.size(); ++i) {
    const Use& use = flow_[names[i]];
    const bool isUnread = !names[i].empty() && use.type.isUnknown();
    if ((!use.isFloat32() && !isUnread) || isStatistic(node, i)) continue;
    if (!isUnread && (mixer_.onlyRounds_ || use.isOutput || use.isReadBySubgraph)) {
      node.outputs[i] = file_.tensorNames.take(names[i] + "_result");
    } else {
      halves_[names[i]] = names[i];
    }
  }
  const Names made = node.outputs;
  graph_.nodes.push_back(std::move(node));
  for (size_t i = 0; i < names.size(); ++i) {
    if (made[i] != names[i]) addResult(made[i], names[i]);
  }
}

void HalfMixer::Conversion::retypeAttributes(Node& node) {
  if (node.outputs.empty() || !flow_[node.outputs[0]].isFloat32()) return;
  if (const char* name = dtypeAttributeOf(node)) {
    setAttribute(node, Attribute::integer(name, elementTypeOf(mixer_.dtype_)));
  } else if (node.op == "ConstantOfShape") {
    const Attribute* value = node.attribute("value");
    const Tensor filling = value != nullptr ? value->tensors[0].value : Tensor::zeros(DType::Float32, {1});
    setAttribute(node, Attribute::tensor("value", narrowed(filling, mixer_.dtype_)));
  }
}

/// Brings a result back to float32, under the name that it had.
void HalfMixer::Conversion::addResult(const std::string& made, const std::string& name) {
  std::string& narrow = halves_[name];
  narrow = made;
  if (mixer_.onlyRounds_) {
    narrow = takeName(name, mixer_.dtype_);
    addCast(file_, graph_, made, narrow, mixer_.dtype_);
  }
  addCast(file_, graph_, narrow, name, DType::Float32);
  widened_[name] = name;
}

const std::string& HalfMixer::Conversion::half(const std::string& tensor) {
  std::string& name = halves_[tensor];
  if (!name.empty()) return name;
  if (const Use& use = flow_[tensor]; use.constant) {
    const Tensor& value = mixer_.halfOf(use.constant);
    std::string& copy = weights_[concat(reinterpret_cast<uintptr_t>(&value))];
    if (copy.empty()) copy = addInitializer(file_, concat(use.origin, '_', mixer_.dtype_), value);
    name = copy;
  } else {
    name = takeName(tensor, mixer_.dtype_);
    addCast(file_, graph_, tensor, name, mixer_.dtype_);
  }
  return name;
}

const std::string& HalfMixer::Conversion::widened(const std::string& tensor) {
  std::string& name = widened_[tensor];
  if (name.empty()) {
    name = takeName(tensor, DType::Float32);
    addCast(file_, graph_, half(tensor), name, DType::Float32);
  }
  return name;
}

}  // namespace

std::unique_ptr<Mixer> halfMixer(File source, DType dtype, Form form) {
  return std::make_unique<HalfMixer>(std::move(source), dtype, form);
}

}  // namespace relayscope::to_onnx
