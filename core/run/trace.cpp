#include "core/run/trace.h"

#include <algorithm>
#include <set>

#include "core/base/limits.h"
#include "core/run/live_values.h"
#include "core/run/recompute.h"
#include "core/run/sequence.h"

namespace relayscope {
namespace {

constexpr size_t kRecentValues = 6;

bool isShowable(const Value& value) {
  if (value.isTuple()) return std::all_of(value.fields().begin(), value.fields().end(), isShowable);
  return value.isTensor() || value.kind() == ValueKind::Data;
}

Value fieldOf(Value value, const Target& target, const Model& model) {
  const auto name = [&] { return model.layers().mention(target.node); };
  value = unpacked(value);
  for (const uint32_t field : target.fields) {
    if (!value.isTuple() || field >= value.fields().size()) {
      fail(ErrorCode::Name, name(), " has no field ", field, ": its value is ", value.type());
    }
    value = Value(value.fields()[field]);
  }
  if (!isShowable(value)) fail(ErrorCode::Argument, name(), " is or holds a function or reference, not tensors");
  return value;
}

}  // namespace

Trace::Trace(std::shared_ptr<Plan> plan, double budget)
    : values(plan->initialValues),
      evaluated(values.size()),
      reused(values.size()),
      warnings(plan->warnings),
      plan_(std::move(plan)),
      budget_(budget) {}

Trace::~Trace() {
  for (const Value& reference : references_) reference.assign({});
}

void Trace::writeReference(const Value& reference, Value target) {
  if (!target.type().isTensorial()) references_.push_back(reference);
  reference.assign(std::move(target));
}

void Trace::record(NodeId id, const Value& value, size_t times) {
  if (watcher != nullptr) return watcher->record(id, value, times);
  evaluated[id] = true;
  if (!plan_->selection.kept[id]) return;
  History& history = histories_[id];
  const double bytes = bytesOf(value);
  if (history.first.size() == history.count && heldBytes_ + bytes <= budget_ && history.count < limits::kHistory) {
    history.first.insert(history.first.end(), std::min(times, limits::kHistory - history.count), value);
    heldBytes_ += bytes;
  }
  history.count += times;
  history.last = value;
}

void Trace::retire(NodeId id) {
  if (plan_->retention[id] == Retention::WithinBudget && values[id]) {
    // When not everything fits, the budget is released in step with the run, so that checkpoints lie all along it.
    const double bytes = bytesOf(values[id]);
    offeredBytes_ += bytes;
    const double share = plan_->retainedBytes > budget_ ? std::min(1.0, offeredBytes_ / plan_->retainedBytes) : 1.0;
    if (heldBytes_ + bytes <= budget_ * share) {
      heldBytes_ += bytes;
      return;
    }
  }
  values[id] = {};
}

Value Trace::stored(NodeId id) const {
  if (const auto history = histories_.find(id); history != histories_.end()) return unpacked(history->second.last);
  if (values[id]) return values[id];
  if (const std::shared_ptr<LiveValues> pass = pass_.lock()) return pass->find(id);
  const auto found = std::ranges::find(recent_, id, &std::pair<NodeId, Value>::first);
  return found == recent_.end() ? Value() : found->second;
}

std::shared_ptr<LiveValues> Trace::beginPass(const FlatGraph& graph) {
  std::shared_ptr<LiveValues> pass = pass_.lock();
  if (!pass) pass_ = pass = std::make_shared<LiveValues>(graph);
  return pass;
}

void Trace::moveTo(NodeId id) {
  if (const std::shared_ptr<LiveValues> pass = pass_.lock()) pass->moveTo(id);
}

void Trace::remember(NodeId id, const Value& value) {
  // Nothing is stored of what follows from bound values alone, so each read would start again from the top.
  if (plan_->precomputed[id] && heldBytes_ + bytesOf(value) <= budget_) {
    values[id] = value;
    heldBytes_ += bytesOf(value);
    return;
  }
  if (const std::shared_ptr<LiveValues> pass = pass_.lock()) return pass->add(id, value);
  recent_.emplace_back(id, value);
  double bytes = 0;
  for (const auto& entry : recent_) bytes += bytesOf(entry.second);
  // The newest stays whatever its size, since the next read probably needs it.
  while (recent_.size() > kRecentValues || (recent_.size() > 1 && heldBytes_ + bytes > budget_)) {
    bytes -= bytesOf(recent_.front().second);
    recent_.pop_front();
  }
}

Value Trace::obtain(NodeId id) { return Recomputation(*this).evaluate(id); }

void Trace::explainAbsence(NodeId id) const {
  const std::string name = plan_->model->layers().mention(id);
  const Program& program = plan_->program();
  if (evaluated[id] || reused[id]) fail(ErrorCode::Name, name, " was not kept; name it in keep, or keep \"all\"");
  if (program.nodes[id].enclosure != kNoId) {
    fail(ErrorCode::MissingValue, name, " was never evaluated: the run did not enter its function or branch");
  }
  if (program.nodes[id].dependencies.empty() && program.expr(id).kind != ExprKind::Call) {
    fail(ErrorCode::MissingValue, name, " has no value: the run did not need it");
  }
  fail(ErrorCode::MissingValue, name, " was not run: the run's outputs do not depend on it");
}

bool Trace::isSupplied(NodeId id) const {
  const bool isLeaf = plan_->program().expr(id).operands.empty() && plan_->program().isControl(id);
  return values[id] && (isLeaf || plan_->key.given.contains(id));
}

bool Trace::isKept(NodeId id) const {
  return plan_->program().nodes[id].enclosure == kNoId && plan_->selection.kept[id] && (evaluated[id] || reused[id]);
}

Value Trace::find(NodeId id) {
  if (const auto history = histories_.find(id); history != histories_.end()) return history->second.last;
  if (isSupplied(id)) return values[id];
  if (!isKept(id)) explainAbsence(id);
  return obtain(id);
}

bool Trace::has(const Target& target) const {
  const auto history = histories_.find(target.node);
  if (history == histories_.end() && !isSupplied(target.node) && !isKept(target.node)) return false;
  if (const Value& held = history != histories_.end() ? history->second.last : values[target.node]) {
    Value value = target.fields.empty() ? held : unpacked(held);
    for (const uint32_t field : target.fields) {
      if (!value.isTuple() || field >= value.fields().size()) return false;
      value = Value(value.fields()[field]);
    }
    return isShowable(value);
  }
  Type type = plan_->types[target.node];
  for (const uint32_t field : target.fields) {
    if (!type.isTuple() || field >= type.parts().size()) return false;
    type = Type(type.parts()[field]);
  }
  return type.kind() != TypeKind::Function && type.kind() != TypeKind::Reference;
}

Value Trace::get(const Target& target) { return fieldOf(find(target.node), target, *plan_->model); }

std::vector<Value> Trace::history(const Target& target) {
  const auto found = histories_.find(target.node);
  if (found == histories_.end()) return {get(target)};
  const History& history = found->second;
  std::vector<Value> taken = history.count == 1 ? std::vector{history.last} : history.first;
  for (Value& value : taken) value = fieldOf(value, target, *plan_->model);
  const std::string warning = concat(plan_->model->layers().mention(target.node), " took ", history.count,
                                     " values, of which its history holds the first ", taken.size());
  if (taken.size() < history.count && std::find(warnings.begin(), warnings.end(), warning) == warnings.end()) {
    warnings.push_back(warning);
  }
  return taken;
}

std::vector<Tensor> Trace::outputs() {
  std::vector<Tensor> tensors;
  for (const NodeId output : plan_->selection.outputs) {
    for (Tensor& tensor : flattenValue(find(output))) tensors.push_back(std::move(tensor));
  }
  return tensors;
}

std::vector<NodeId> Trace::readable() const {
  std::vector<NodeId> ids = plan_->model->names().listed();
  std::erase_if(ids,
                [&](NodeId id) { return !has({id}) || !(plan_->selection.kept[id] || plan_->key.given.contains(id)); });
  return ids;
}

std::vector<NodeId> Trace::executed() const {
  std::vector<NodeId> ids = plan_->model->names().listed();
  std::erase_if(ids, [&](NodeId id) { return !evaluated[id]; });
  return ids;
}

std::vector<NodeId> Trace::generated() const {
  std::set<NodeId> made;
  for (const Recipe& recipe : plan_->recipes) made.insert(recipe.parameter);
  for (const auto& [id, binding] : plan_->model->bindings()) {
    if (binding.generated && !plan_->key.given.contains(id)) made.insert(id);
  }
  std::vector<NodeId> ids = plan_->program().parameters;
  std::erase_if(ids, [&](NodeId id) { return !made.contains(id); });
  return ids;
}

}  // namespace relayscope
