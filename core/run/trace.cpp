#include "core/run/trace.h"

#include <algorithm>
#include <set>

#include "core/base/limits.h"
#include "core/run/live_values.h"
#include "core/run/recompute.h"
#include "core/run/replay.h"
#include "core/run/sequence.h"

namespace relayscope {
namespace {

constexpr size_t kRecentValues = 6;

bool isShowable(const Type& type) {
  if (type.isTuple()) return std::ranges::all_of(type.parts(), isShowable);
  return type.kind() != TypeKind::Function && type.kind() != TypeKind::Reference;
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
  if (!ValueOutline(value).shows({}))
    fail(ErrorCode::Argument, name(), " is or holds a function or reference, not tensors");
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

Histories& Trace::histories() {
  if (!histories_) histories_ = std::make_unique<Histories>(*plan_, values);
  return *histories_;
}

void Trace::record(NodeId id, const Value& value, const Occasion& occasion) {
  if (watcher != nullptr) return watcher->record(id, value, occasion.times);
  evaluated[id] = true;
  histories().note(id, occasion);
  if (!plan_->selection.kept[id]) return;
  histories_->store(id, value);
  histories_->fitInto(budget_ - heldBytes_);
}

void Trace::retire(NodeId id) {
  Value value = std::exchange(values[id], {});
  if (plan_->retention[id] != Retention::WithinBudget || !value) return;
  // When not everything fits, the budget is released in step with the run, so that checkpoints lie all along it.
  const double bytes = bytesOf(value);
  offeredBytes_ += bytes;
  const double share = plan_->retainedBytes > budget_ ? std::min(1.0, offeredBytes_ / plan_->retainedBytes) : 1.0;
  if (plan_->program().isControl(id)) {
    // It shares its memory with the node inside that made it.
    histories().store(id, value);
  } else if (heldBytes_ + bytes <= budget_ * share) {
    heldBytes_ += bytes;
    values[id] = std::move(value);
  }
  if (histories_) histories_->fitInto(budget_ - heldBytes_);
}

Value Trace::stored(NodeId id) const {
  if (histories_ && histories_->last(id)) return unpacked(histories_->last(id));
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
  if (plan_->precomputed[id] && allHeldBytes() + bytesOf(value) <= budget_) {
    values[id] = value;
    heldBytes_ += bytesOf(value);
    return;
  }
  if (const std::shared_ptr<LiveValues> pass = pass_.lock()) return pass->add(id, value);
  recent_.emplace_back(id, value);
  double bytes = 0;
  for (const auto& entry : recent_) bytes += bytesOf(entry.second);
  // The newest stays whatever its size, since the next read probably needs it.
  while (recent_.size() > kRecentValues || (recent_.size() > 1 && allHeldBytes() + bytes > budget_)) {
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

bool Trace::isReadable(NodeId id) const { return plan_->selection.kept[id] && (evaluated[id] || reused[id]); }

Value Trace::find(NodeId id) {
  if (isSupplied(id)) return values[id];
  if (!isReadable(id)) explainAbsence(id);
  return obtain(id);
}

bool Trace::has(const Target& target) const {
  if (!isSupplied(target.node) && !isReadable(target.node)) return false;
  if (values[target.node]) return ValueOutline(values[target.node]).shows(target.fields);
  if (isRecorded(target.node)) return histories_->outline(target.node).shows(target.fields);
  Type type = plan_->types()[target.node];
  for (const uint32_t field : target.fields) {
    if (!type.isTuple() || field >= type.parts().size()) return false;
    type = Type(type.parts()[field]);
  }
  return isShowable(type);
}

Value Trace::get(const Target& target) { return fieldOf(find(target.node), target, *plan_->model); }

void Trace::visitHistory(NodeId id, const std::function<bool(const Value&)>& take) {
  std::optional<std::vector<Value>> first = histories_->first(id);
  if (plan_->key.given.contains(id)) first.emplace(std::min(histories_->count(id), limits::kHistory), values[id]);
  if (first) {
    for (size_t i = 0; i < first->size() && take((*first)[i]); ++i) {
    }
    return;
  }
  bool goesOn = true;
  const auto offer = [&](NodeId node, const Value& value) { return goesOn = goesOn && (node != id || take(value)); };
  replay(*this, [&](const Evaluation& evaluation) { return offer(evaluation.node, evaluation.value); }, offer).finish();
}

std::vector<Value> Trace::history(const Target& target) {
  const size_t count = isRecorded(target.node) ? histories_->count(target.node) : 1;
  if (count == 1) return {get(target)};
  std::vector<Value> taken;
  double bytes = 0;
  visitHistory(target.node, [&](const Value& value) {
    bytes += bytesOf(value);
    if (bytes > budget_) return false;
    taken.push_back(fieldOf(value, target, *plan_->model));
    return taken.size() < std::min(count, limits::kHistory);
  });
  const std::string warning = concat(plan_->model->layers().mention(target.node), " took ", count,
                                     " values, of which its history holds the first ", taken.size());
  if (taken.size() < count && std::find(warnings.begin(), warnings.end(), warning) == warnings.end()) {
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
