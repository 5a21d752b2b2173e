#include "core/export/onnx/whole.h"

#include "core/export/onnx/copy.h"
#include "core/export/onnx/unchanged.h"
#include "core/import/onnx/order.h"
#include "core/import/onnx/read/tensors.h"
#include "core/ir/layer.h"
#include "core/model/ports.h"

namespace relayscope::to_onnx {
namespace {

class WholeFile {
 public:
  WholeFile(const Model& model, const onnx::ModelProto& proto, File shell)
      : model_(model), source_(*model.source()), proto_(proto), file_(std::move(shell)) {
    const Program& program = model.program();
    for (NodeId id = 0; id < program.nodes.size(); ++id) ids_[&program.expr(id)] = id;
    for (const SourceFile::NamedValue& tensor : source_.tensors) {
      const auto found = ids_.find(tensor.value.get());
      file_.tensorNames.reserve(tensor.name);
      if (found == ids_.end()) continue;
      tensors_[tensor.name] = found->second;
      file_.types[tensor.name] = model.deductions()[found->second].type;
    }
  }

  std::optional<File> write() {
    Graph& graph = file_.graph;
    Copier nested = copier();
    const std::vector<const onnx::NodeProto*> nodes = onnx::sortedNodes(proto_.graph);
    for (const LayerRef& layer : source_.module.layers) {
      if (layer->parent) continue;
      graph.nodes.push_back(nested.node(*nodes.at(graph.nodes.size())));
      graph.nodes.back().layer = layer->name;
      reserveInnerNames(graph.nodes.back(), file_);
    }
    if (nested.lacking()) return std::nullopt;
    addParameters();
    for (const onnx::ValueInfoProto& output : proto_.graph.outputs) graph.outputs.push_back(Copier::port(output));
    for (const onnx::ValueInfoProto& inner : proto_.graph.valueInfo) graph.declared.push_back(Copier::port(inner));
    return std::move(file_);
  }

 private:
  Copier copier() const {
    return {source_, [this](const ExprNode& weight) { return givenValueOf(model_, ids_.at(&weight)); }};
  }

  bool isUnbound(std::string_view name) const {
    const auto found = tensors_.find(name);
    return found != tensors_.end() && model_.program().expr(found->second).kind == ExprKind::Var &&
           !model_.bindings().contains(found->second);
  }

  void addParameters() {
    Graph& graph = file_.graph;
    std::unordered_set<std::string_view> initializers;
    for (const onnx::TensorProto& initializer : proto_.graph.initializers) initializers.insert(initializer.name);
    for (const onnx::ValueInfoProto& input : proto_.graph.inputs) {
      if (!initializers.contains(input.name)) addInput(input);
      // One that has an initializer too may be replaced.
      if (initializers.contains(input.name) && !isUnbound(input.name) && file_.irVersion >= kFirstIrWithDefaults)
        graph.inputs.push_back(Copier::port(input));
    }
    for (const onnx::TensorProto& initializer : proto_.graph.initializers) {
      const std::string name(initializer.name);
      if (isUnbound(name)) {
        graph.inputs.push_back({name, typeOfParameter(model_, tensors_.at(name))});
        continue;
      }
      Copier one = copier();
      graph.initializers.push_back(one.tensor(initializer));
      if (!one.lacking()) continue;
      fail(ErrorCode::Operator, "the model cannot be written as ONNX: its tensor \"", name, "\" holds ",
           onnx::elementTypeName(initializer.elementType), ", which was not read");
    }
  }

  void addInput(const onnx::ValueInfoProto& input) {
    Port port = Copier::port(input);
    const NodeId id = tensors_.at(input.name);
    if (!isUnbound(input.name)) {
      const Tensor value = givenValueOf(model_, id);
      if (!value) fail(ErrorCode::Operator, "the sequence that is bound to ", port.name, " cannot be written as ONNX");
      file_.graph.initializers.push_back(
          {port.name, value, onnx::isFourBit(input.elementType) ? input.elementType : 0});
      return;
    }
    const Type pinned = typeOfParameter(model_, id);
    const bool isReadable =
        port.type.isTensor() || (!input.compound && onnx::dtypeOf(input.elementType) == pinned.dtype());
    if (pinned.isTensor() && isReadable && pinned != port.type) port = {port.name, pinned};
    file_.graph.inputs.push_back(std::move(port));
  }

  const Model& model_;
  const SourceFile& source_;
  const onnx::ModelProto& proto_;
  File file_;
  std::unordered_map<const ExprNode*, NodeId> ids_;
  std::unordered_map<std::string_view, NodeId> tensors_;
};

}  // namespace

std::optional<File> wholeFile(const Model& model, const onnx::ModelProto& proto, File shell) {
  return WholeFile(model, proto, std::move(shell)).write();
}

}  // namespace relayscope::to_onnx
