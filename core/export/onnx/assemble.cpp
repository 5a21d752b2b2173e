#include "core/export/onnx/assemble.h"

#include <algorithm>

#include "core/export/onnx/copy.h"
#include "core/export/onnx/translate.h"
#include "core/import/onnx/read/tensors.h"
#include "core/model/ports.h"

namespace relayscope::to_onnx {
namespace {

using SourceTensor = UnchangedLayers::SourceTensor;
using Operand = UnchangedLayers::Operand;

/// One tensor of the model's result.
struct Result {
  Operand value;
  /// Among the node's tensors.
  size_t place;
  /// The name that it should have, or "" if its tensor's will do.
  std::string name;
  Type type;
};

/// A statement of main or, past all nodes, an unchanged layer.
using Step = size_t;
constexpr Step kNoStep = SIZE_MAX;

void addTensors(const Value& value, std::vector<Tensor>& tensors) {
  if (value.isTensor()) return tensors.push_back(value.tensor());
  for (const Value& field : value.fields()) addTensors(field, tensors);
}

class Assembler {
 public:
  Assembler(const Model& model, const UnchangedLayers* unchanged, File& file)
      : model_(model), program_(model.program()), unchanged_(unchanged), file_(file), translator_(model, file) {}

  void assemble() {
    findResults();
    const std::vector<Step> steps = orderSteps();
    for (const NodeId id : program_.parameters) nameParameter(id);
    for (const Step step : steps) {
      if (isLayer(step)) nameLayer(step - program_.nodes.size());
    }
    for (Result& result : results_) nameResult(result);
    for (const NodeId id : program_.parameters) addParameter(id);
    for (const Step step : steps) isLayer(step) ? addLayer(step - program_.nodes.size()) : addStatement(step);
    translator_.finish();
    for (const Result& result : results_) addOutput(result);
    if (unchanged_ != nullptr) addDeclarations();
    prune(file_.graph);
  }

 private:
  // What is needed, and in which order.

  bool isLayer(Step step) const { return step >= program_.nodes.size(); }

  const SourceTensor* holderOf(NodeId id) const { return unchanged_ == nullptr ? nullptr : unchanged_->holderOf(id); }

  /// The source's tensor that an output's name means, be it the tensor's name or its layer's.
  const SourceTensor* tensorCalled(const std::string& name) const {
    if (unchanged_ == nullptr) return nullptr;
    const SourceTensor* tensor = unchanged_->tensorNamed(name);
    return tensor != nullptr ? tensor : unchanged_->resultOfLayer(name);
  }

  void findResults() {
    const std::vector<relayscope::Port> ports = outputsOf(model_);
    for (std::vector<NodeId> pending = {program_.mainBlock().result}; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (program_.expr(id).kind == ExprKind::Tuple) {
        pending.insert(pending.end(), program_.nodes[id].arguments.rbegin(), program_.nodes[id].arguments.rend());
        continue;
      }
      const size_t count = flattened("", model_.deductions()[id].type).size();
      for (size_t place = 0; place < count; ++place) {
        const auto& [name, type] = ports.at(results_.size());
        const SourceTensor* tensor = tensorCalled(name);
        const std::optional<Operand> operand = tensor == nullptr ? std::nullopt : unchanged_->operandFor(*tensor, id);
        const bool isCopied = operand && operand->isCopied() && !model_.deductions()[id].type.isTuple();
        // In an ONNX file, a name such as %3 would mean another node.
        const std::string wanted = tensor != nullptr ? tensor->name : name.starts_with('%') ? "" : name;
        results_.push_back({isCopied ? *operand : Operand{tensor, id}, place, isCopied ? "" : wanted, type});
      }
    }
  }

  Step stepFor(const Operand& operand) const {
    const SourceTensor* tensor = operand.node == kNoId ? operand.tensor : holderOf(operand.node);
    if (tensor != nullptr) return tensor->layer ? program_.nodes.size() + *tensor->layer : kNoStep;
    return isStatement_[operand.node] ? operand.node : kNoStep;
  }

  std::vector<Step> stepsBefore(Step step) const {
    std::vector<Step> before;
    if (isLayer(step)) {
      for (const Operand& operand : unchanged_->layers()[step - program_.nodes.size()].operands)
        before.push_back(stepFor(operand));
    } else {
      for (const NodeId id : program_.nodes[step].dependencies) before.push_back(stepFor({nullptr, id}));
    }
    return before;
  }

  /// Each root after what it needs.
  std::vector<Step> walk(const std::vector<Step>& roots) const {
    std::vector<bool> seen(program_.nodes.size() + (unchanged_ == nullptr ? 0 : unchanged_->layers().size()));
    std::vector<Step> order;
    std::vector<std::pair<Step, bool>> pending;
    const auto push = [&](const std::vector<Step>& steps) {
      for (auto step = steps.rbegin(); step != steps.rend(); ++step) pending.emplace_back(*step, false);
    };
    for (push(roots); !pending.empty();) {
      const auto [step, isReady] = pending.back();
      pending.pop_back();
      if (isReady) order.push_back(step);
      if (step == kNoStep || seen[step]) continue;
      seen[step] = true;
      pending.emplace_back(step, true);
      push(stepsBefore(step));
    }
    return order;
  }

  /// As near to the order of the file, or of the program, as can be.
  std::vector<Step> orderSteps() {
    isStatement_.resize(program_.nodes.size());
    for (const NodeId id : program_.mainBlock().statements) isStatement_[id] = true;
    std::vector<Step> roots;
    for (const Result& result : results_) roots.push_back(stepFor(result.value));
    std::vector<Step> needed = walk(roots);
    std::ranges::sort(needed, {}, [&](Step step) {
      return isLayer(step) ? std::pair(0, uint64_t{step}) : std::pair(1, program_.expr(step).serial);
    });
    return walk(needed);
  }

  // Names. Whatever came with a name has it before anything new takes one.

  void nameParameter(NodeId id) {
    for (const auto& port : flattened(program_.expr(id).symbol, typeOfParameter(model_, id)))
      parameters_[id].push_back(file_.tensorNames.take(port.name));
  }

  void nameLayer(size_t layer) {
    const UnchangedLayers::Copy& copy = unchanged_->layers()[layer];
    reserveInnerNames(copy.node, file_);
    for (const std::string& name : copy.node.outputs) {
      if (name.empty()) continue;
      const SourceTensor* tensor = unchanged_->tensorNamed(name);
      const std::string& written = written_[tensor] = file_.tensorNames.take(name);
      file_.types[written] = tensor->node == kNoId ? tensor->known.type : model_.deductions()[tensor->node].type;
      if (onnx::isFourBit(tensor->foreignType)) fourBit_[written] = tensor->foreignType;
    }
    for (const Operand& operand : copy.operands) {
      if (onnx::isFourBit(operand.tensor->foreignType) && model_.bindings().contains(operand.node))
        fourBit_[parameters_.at(operand.node)[0]] = operand.tensor->foreignType;
    }
  }

  void nameResult(Result& result) {
    const NodeId id = result.value.node;
    if (file_.tensorNames.has(result.name) || result.name.empty()) return result.name.clear();
    file_.tensorNames.reserve(result.name);
    TensorNames& wanted = wanted_[id];
    wanted.resize(std::max(wanted.size(), result.place + 1));
    if (wanted[result.place].empty()) wanted[result.place] = result.name;
  }

  // Writing.

  int64_t fourBitTypeOf(const std::string& tensor) const {
    const auto found = fourBit_.find(tensor);
    return found == fourBit_.end() ? 0 : found->second;
  }

  /// What nothing reads is pruned in the end.
  std::string addConversion(const std::string& tensor, const std::string& name, int64_t elementType = 0) {
    Node node{file_.nodeNames.take(name), elementType == 0 ? "Identity" : "Cast", {tensor}, {name}};
    if (elementType != 0) node.attributes.push_back(Attribute::integer("to", elementType));
    file_.graph.nodes.push_back(std::move(node));
    file_.types[name] = Type(file_.types[tensor]);
    return name;
  }

  /// Relay holds 4-bit integers in bytes.
  std::string inBytes(const std::string& tensor) {
    const int64_t type = fourBitTypeOf(tensor);
    if (type == 0) return tensor;
    return addConversion(tensor, file_.tensorNames.take(tensor + "_bytes"), elementTypeOf(*onnx::storedDTypeOf(type)));
  }

  /// The source's declaration where it says all that is known.
  Port portFor(const std::string& name, const Type& type) const {
    const onnx::ValueInfoProto* declared = unchanged_ == nullptr ? nullptr : unchanged_->declarationOf(name);
    if (declared == nullptr) return {name, type};
    const Port own = Copier::port(*declared);
    return type.isUnknown() || own.type == type ? own : Port{name, type};
  }

  void addParameter(NodeId id) {
    const TensorNames& names = parameters_[id];
    const std::vector<relayscope::Port> ports = flattened("", typeOfParameter(model_, id));
    const auto bound = model_.bindings().find(id);
    std::vector<Tensor> values;
    if (bound != model_.bindings().end()) addTensors(bound->second.value, values);
    TensorNames held;
    for (size_t i = 0; i < names.size(); ++i) {
      file_.types[names[i]] = ports[i].type;
      if (values.empty()) {
        const Port& port = file_.graph.inputs.emplace_back(portFor(names[i], ports[i].type));
        if (!port.type.isTensor() && port.encoded.empty()) {
          fail(ErrorCode::Type, "the model cannot be written as ONNX, which needs the dtype and rank of its input ",
               names[i], "; give that input a type, or pin the shapes");
        }
      } else {
        file_.graph.initializers.push_back({names[i], values.at(i), fourBitTypeOf(names[i])});
        if (unchanged_ != nullptr && unchanged_->isDefault(names[i]))
          file_.graph.inputs.push_back(Copier::port(*unchanged_->declarationOf(names[i])));
      }
      held.push_back(inBytes(names[i]));
    }
    translator_.define(id, held);
  }

  /// A constant keeps the name that it has among the layer's inputs.
  std::string addConstant(const SourceTensor& tensor, NodeId id) {
    std::string& name = constants_[{&tensor, id}];
    if (!name.empty()) return name;
    name = file_.tensorNames.take(tensor.name);
    const Tensor& value = id == kNoId ? tensor.known.value.tensor() : program_.expr(id).value;
    if (onnx::isFourBit(tensor.foreignType)) fourBit_[name] = tensor.foreignType;
    file_.graph.initializers.push_back({name, value, fourBitTypeOf(name)});
    file_.types[name] = Type::of(value);
    return name;
  }

  std::string tensorFor(const Operand& operand, size_t place = 0) {
    const NodeId id = operand.node;
    if (operand.isCopied()) return written_.at(operand.tensor);
    if (id == kNoId || (operand.tensor != nullptr && program_.expr(id).value)) return addConstant(*operand.tensor, id);
    if (const SourceTensor* holder = holderOf(id)) return written_.at(holder);
    return parameters_.contains(id) ? parameters_[id].at(place) : translator_.tensorsOf(id).at(place);
  }

  void addLayer(size_t layer) {
    const UnchangedLayers::Copy& copy = unchanged_->layers()[layer];
    std::unordered_map<std::string, std::string> reads;
    for (const Operand& operand : copy.operands) {
      std::string name = tensorFor(operand);
      if (onnx::isFourBit(operand.tensor->foreignType) && fourBitTypeOf(name) == 0)
        name = addConversion(name, file_.tensorNames.take(name + "_4bit"), operand.tensor->foreignType);
      reads[operand.tensor->name] = name;
    }
    Node node = copy.node;
    renameReads(node, reads);
    for (std::string& name : node.outputs) {
      if (!name.empty()) name = written_.at(unchanged_->tensorNamed(name));
    }
    file_.graph.nodes.push_back(std::move(node));
    for (const std::string& name : copy.node.outputs) {
      const SourceTensor* tensor = unchanged_->tensorNamed(name);
      if (tensor != nullptr && holderOf(tensor->node) == tensor)
        translator_.define(tensor->node, {inBytes(written_[tensor])});
    }
  }

  void addStatement(NodeId id) { translator_.translate(id, wanted_[id]); }

  void addOutput(const Result& result) {
    std::string name = inBytes(tensorFor(result.value, result.place));
    if (!result.name.empty() && result.name != name) name = addConversion(name, result.name);
    if (!outputs_.insert(name).second) name = addConversion(name, file_.tensorNames.take(name));
    file_.graph.outputs.push_back(portFor(name, result.type));
  }

  void addDeclarations() {
    for (const Node& node : file_.graph.nodes) {
      for (const std::string& name : node.outputs) {
        const onnx::ValueInfoProto* declared = unchanged_->declarationOf(name);
        if (declared == nullptr || outputs_.contains(name) || !written_.contains(unchanged_->tensorNamed(name)))
          continue;
        Port port = Copier::port(*declared);
        if (typesAgree(port.type, file_.types[name])) file_.graph.declared.push_back(std::move(port));
      }
    }
  }

  const Model& model_;
  const Program& program_;
  const UnchangedLayers* unchanged_;
  File& file_;
  Translator translator_;
  std::vector<Result> results_;
  std::vector<bool> isStatement_;
  std::unordered_map<NodeId, TensorNames> parameters_;
  std::unordered_map<NodeId, TensorNames> wanted_;
  std::unordered_map<const SourceTensor*, std::string> written_;
  std::map<std::pair<const SourceTensor*, NodeId>, std::string> constants_;
  std::unordered_map<std::string, int64_t> fourBit_;
  std::unordered_set<std::string> outputs_;
};

}  // namespace

void assemble(const Model& model, const UnchangedLayers* unchanged, File& file) {
  Assembler(model, unchanged, file).assemble();
}

}  // namespace relayscope::to_onnx
