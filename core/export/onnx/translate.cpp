#include "core/export/onnx/translate.h"

#include "core/base/lists.h"
#include "core/export/onnx/translate/emitter.h"
#include "core/export/onnx/translate/walker.h"

namespace relayscope::to_onnx {

class Translator::State {
 public:
  State(const Model& model, File& file) : walker(model, sketch), emitter(model, file) {
    sketch.opset = file.opsets[""];
  }

  Sketch sketch;
  Walker walker;
  Emitter emitter;
};

Translator::Translator(const Model& model, File& file) : state_(std::make_unique<State>(model, file)) {}

Translator::~Translator() = default;

void Translator::define(NodeId id, TensorNames tensors) { state_->walker.define(id, std::move(tensors)); }

void Translator::translate(NodeId statement, const TensorNames& wanted) {
  const Wire value = state_->walker.evaluate(statement);
  Drafts drafts = state_->sketch.takeFrom(0);
  Wires results = tensorsIn(value);
  for (size_t i = 0; i < results.size() && i < wanted.size(); ++i) {
    if (!results[i]->name.empty() || wanted[i].empty()) continue;
    results[i]->name = wanted[i];
    if (results[i]->isLiteral) state_->emitter.addInitializer(results[i], wanted[i]);
  }
  // A function in the value may have captured any of the new tensors.
  if (!value->type.isTensorial()) {
    for (const std::unique_ptr<Draft>& draft : drafts)
      results.insert(results.end(), draft->outputs.begin(), draft->outputs.end());
  }
  // After a refusal there will be no file, and no other opset can help.
  if (state_->walker.refusals().empty()) state_->emitter.emit(drafts, results);
}

TensorNames Translator::tensorsOf(NodeId id) {
  if (const TensorNames* defined = state_->walker.definitionOf(id)) return *defined;
  const Wires tensors = tensorsIn(state_->walker.valueOf(id));
  return mapped(tensors,
                [&](Wire tensor) { return tensor->isLiteral ? state_->emitter.nameOf(tensor) : tensor->name; });
}

void Translator::finish() const {
  std::vector<std::string> entries;
  for (const auto& [what, layers] : state_->walker.refusals())
    entries.push_back(concat(what, " at ", listSome(layers, 5)));
  if (!entries.empty()) fail(ErrorCode::Operator, "these cannot be written as ONNX: ", join(entries, "; "));
}

}  // namespace relayscope::to_onnx
