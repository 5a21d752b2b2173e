#include "core/export/onnx/translate/wire.h"

#include <algorithm>

#include "core/base/lists.h"

namespace relayscope::to_onnx {

DType Wire::dtype() const { return slot_->type.dtype(); }

const Shape& Wire::shape() const { return slot_->type.shape(); }

const Tensor* Wire::known() const { return slot_->value ? &slot_->value : nullptr; }

Wire Wire::with(const char* name, int64_t value) const {
  slot_->maker->node.attributes.push_back(Attribute::integer(name, value));
  return *this;
}

Wire Wire::with(const char* name, const Ints& values) const {
  slot_->maker->node.attributes.push_back(Attribute::integers(name, values));
  return *this;
}

Wire Wire::withReal(const char* name, double value) const {
  slot_->maker->node.attributes.push_back(Attribute::real(name, value));
  return *this;
}

Wire Wire::withText(const char* name, std::string_view value) const {
  slot_->maker->node.attributes.push_back(Attribute::text(name, std::string(value)));
  return *this;
}

Wires tensorsIn(Wire value) {
  Wires tensors;
  Wires pending = {value};
  while (!pending.empty()) {
    const Wire next = pending.back();
    pending.pop_back();
    if (next->kind == Slot::Kind::Tensor || next->kind == Slot::Kind::Failed) tensors.push_back(next);
    for (size_t i = next->fields.size(); i-- > 0;) pending.push_back(next->fields[i]);
  }
  return tensors;
}

Wire Sketch::add(const Type& type, Slot::Kind kind) { return Wire(&slots_.emplace_back(Slot{this, kind, type})); }

Wire Sketch::literal(const Tensor& value) {
  const Wire wire = add(Type::of(value));
  wire->value = value;
  wire->isLiteral = true;
  return wire;
}

Wire Sketch::tuple(const Wires& fields) {
  const Wire wire = add(Type::tuple(mapped(fields, [](Wire field) { return field->type; })), Slot::Kind::Tuple);
  wire->fields = fields;
  return wire;
}

Draft& Sketch::draft(const char* op, std::span<const Wire> inputs) {
  while (!inputs.empty() && !inputs.back()) inputs = inputs.first(inputs.size() - 1);
  Draft& made = *drafts_.emplace_back(std::make_unique<Draft>());
  made.node.op = op;
  made.inputs.assign(inputs.begin(), inputs.end());
  made.source = source;
  return made;
}

Wire Sketch::addOutput(Draft& draft, const Type& type) {
  const Wire output = draft.outputs.emplace_back(add(type));
  output->maker = &draft;
  return output;
}

Drafts Sketch::takeFrom(size_t first) {
  Drafts taken;
  for (size_t i = first; i < drafts_.size(); ++i) taken.push_back(std::move(drafts_[i]));
  drafts_.resize(first);
  return taken;
}

Body Sketch::bodyFrom(size_t first, const char* attribute, const Wires& inputs, const Wires& outputs) {
  const Wires own =
      mapped(outputs, [&](Wire output) { return addOutput(draft("Identity", {&output, 1}), output->type); });
  return {attribute, inputs, takeFrom(first), own};
}

}  // namespace relayscope::to_onnx
