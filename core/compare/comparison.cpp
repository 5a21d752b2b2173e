#include "core/compare/comparison.h"

#include <algorithm>

#include "core/ir/equality.h"

namespace relayscope::compare {

Comparison::Comparison(std::shared_ptr<Trace> ours, Settings settings)
    : settings_(std::move(settings)),
      ours_(std::move(ours), settings_.byNode),
      comparator_(ours_, settings_.tolerances),
      outputs_(ours_) {}

void Comparison::against(std::vector<Counterpart> tensors) {
  const NameRules rules = withNumberLikeTensors(side(), tensors, settings_.names);
  pairing_ = pairByName(side(), comparator_, std::move(tensors), rules);
}

void Comparison::against(const std::vector<DumpNode>& dump) {
  heads_ = headsOf(dump);
  matcher_.emplace(ours_, graphOfDump(side(), dump, settings_.names, pairing_), pairing_);
}

void Comparison::against(std::shared_ptr<Trace> theirs) {
  const Side& other = theirs_.emplace(std::move(theirs), settings_.byNode);
  std::vector<TheirNode> graph = second_.emplace(ours_, other, settings_.names, pairing_).graphToMatch();
  if (!graph.empty()) matcher_.emplace(ours_, std::move(graph), second_->matched());
}

size_t Comparison::stepsDone() const { return (matcher_ ? matcher_->done() : 0) + compared_; }

size_t Comparison::stepCount() const {
  if (!matcher_) return queue_.size();
  // Until the kernels are matched, each may give a row.
  return matcher_->total() + (queue_.empty() ? matcher_->total() : queue_.size());
}

std::string Comparison::currentName() const {
  return compared_ < queue_.size() ? side().labelOf(queue_[compared_]) : "";
}

bool Comparison::advance() {
  if (matcher_ && matcher_->done() < matcher_->total()) {
    matcher_->advance();
  } else if (queue_.empty()) {
    beginRows();
  } else if (compared_ < queue_.size()) {
    const NodeId id = queue_[compared_++];
    Pair& pair = pairing_.pairs.at(id);
    findCovers(id, pair);
    rows_.push_back(compare(id, pair));
    foundFault_ = foundFault_ || !rows_.back().isOk();
    if (compared_ == queue_.size()) finish();
  }
  return !queue_.empty() && compared_ == queue_.size();
}

void Comparison::leaveOutInnerNodes() {
  std::set<NodeId> renamed;
  for (const auto& [key, name] : settings_.names.rename) renamed.insert(side().model().names().find(name).node);
  const auto isAskedFor = [&](NodeId id) { return (!theirs_ && !matcher_) || renamed.contains(id); };
  for (const auto& [id, pair] : takeInnerPairs(side(), isAskedFor, pairing_)) {
    carried_.insert(pair.covers.begin(), pair.covers.end());
    if (theirs_) continue;
    for (const Counterpart& counterpart : pair.counterparts)
      pairing_.unmatched.push_back({counterpart.key, "it is no layer's result; comparing by nodes gives it a row"});
  }
}

/// ONNX left that mask open until its twelfth opset, and runtimes fill it with ones or with zeros.
bool Comparison::isUndefined(NodeId id) const {
  const Layer* layer = side().model().layers().of(id);
  const auto draws = [&](NodeId node) { return side().draws(node); };
  return !theirs_ && layer != nullptr && layer->op == "Dropout" && std::ranges::none_of(layer->nodes, draws);
}

void Comparison::beginRows() {
  if (second_) second_->settle();
  if (heads_) pairHeads(side(), *heads_, settings_.names, pairing_);
  leaveOutInnerNodes();
  // Constants alone must not make two unrelated models seem to agree.
  const auto isComputed = [&](const auto& pair) { return !side().isParameter(pair.first); };
  if (theirs_ && std::ranges::any_of(pairing_.pairs, isComputed)) pairConstantLayers(side(), *theirs_, pairing_);
  if (second_) second_->listUnpaired();
  covered_.resize(side().size());
  std::vector<NodeId> parameters = side().plan().program().parameters;
  for (const NodeId id : side().order()) {
    const auto pair = pairing_.pairs.find(id);
    if (pair == pairing_.pairs.end() || !side().isListed(id)) continue;
    if (side().isParameter(id)) {
      parameters.push_back(id);
      continue;
    }
    if (!isUndefined(id)) {
      queue_.push_back(id);
      continue;
    }
    pairing_.unmatched.push_back({pair->second.counterparts[0].key, "a Dropout's mask means nothing outside training"});
  }
  if (queue_.empty()) refuseUnrelated();
  judge_.emplace(ours_, theirs_ ? &*theirs_ : nullptr, pairing_, comparator_, settings_.isolate);
  for (const NodeId id : parameters) {
    const auto pair = pairing_.pairs.find(id);
    if (pair == pairing_.pairs.end()) continue;
    const auto isSame = [&](const Counterpart& theirs) {
      return haveSameBits(side().leaf(id, theirs.ourLeaf), theirs.stored());
    };
    if (std::ranges::all_of(pair->second.counterparts, isSame)) continue;
    Row row = compare(id, pair->second);
    if (!row.isOk()) parameters_.push_back(std::move(row));
  }
}

void Comparison::refuseUnrelated() const {
  constexpr size_t kExamples = 4;
  std::vector<std::string> ours;
  for (const NodeId id : side().order()) {
    if (!side().isReadable(id) || side().isInner(id)) continue;
    const std::vector<std::string>& aliases = side().model().names().aliasesOf(id);
    const std::string& label = side().labelOf(id);
    ours.push_back(aliases.empty() || aliases[0] == label ? label : concat(label, " (", aliases[0], ")"));
  }
  std::vector<std::string> theirs;
  for (const Unmatched& tensor : pairing_.unmatched) theirs.push_back(concat(tensor.key, " (", tensor.reason, ")"));
  const char* nothing = pairing_.pairs.empty() ? "no tensors" : "only inputs and weights";
  fail(ErrorCode::Name, "nothing can be compared: the trace has ", listSome(ours, kExamples),
       ", and the other side has ", theirs.empty() ? nothing : listSome(theirs, kExamples),
       matcher_ ? ". Is it the same network, with inputs of the same shape? " : ". ",
       "rename maps the other side's names to ", side().isByLayer() ? "layers" : "nodes");
}

void Comparison::findCovers(NodeId id, Pair& pair) {
  const bool isKernel = !pair.covers.empty();
  if (!isKernel) pair.covers = {id};
  for (size_t next = 0; next < pair.covers.size(); ++next) {
    for (const NodeId input : side()[pair.covers[next]].inputs) {
      if (covered_[input] || side().isParameter(input) || pairing_.pairs.contains(input)) continue;
      if (isKernel && !carried_.contains(input)) continue;
      covered_[input] = true;
      pair.covers.push_back(input);
    }
  }
  std::set<uint32_t> positions;
  for (const NodeId node : pair.covers) positions.insert(side()[node].position);
  pair.covers.clear();
  for (const uint32_t position : positions) pair.covers.push_back(side().order()[position]);
}

Row Comparison::compare(NodeId id, const Pair& pair) {
  const Value value = side().value(id);
  const std::vector<Tensor> leaves = flattenValue(value);
  const std::vector<std::string> paths = leafPaths(value);
  std::optional<Row> worst;
  for (const Counterpart& counterpart : pair.counterparts) {
    Row row{.node = id,
            .verdict = Verdict::Shape,
            .counterpart = counterpart,
            .kernel = pair.kernel,
            .covers = pair.covers};
    const bool lacksLeaves = counterpart.side != nullptr && pair.counterparts.size() != leaves.size();
    if (counterpart.ourLeaf >= leaves.size() || lacksLeaves) {
      row.note =
          concat("the other side has ", countOf(pair.counterparts.size(), "tensor"), " here, not ", leaves.size());
    } else {
      row.field = paths[counterpart.ourLeaf];
      judge_->judge(row, leaves[counterpart.ourLeaf], foundFault_);
    }
    outputs_.note(row);
    if (!worst || row.verdict > worst->verdict) worst = std::move(row);
  }
  return std::move(worst).value_or(Row());
}

void Comparison::finish() {
  if (!foundFault_) outputs_.blame(*judge_, rows_);
  keepOneRowPerLayer(side(), rows_);
}

Value comparedTensors(const std::shared_ptr<Trace>& ours, const std::string& node, const std::shared_ptr<Trace>& theirs,
                      Counterpart counterpart) {
  const Side side(ours, true);
  std::optional<Side> other;
  if (theirs) {
    counterpart.side = &other.emplace(theirs, true);
    counterpart.node = other->model().findNode(counterpart.key);
    theirs->get({counterpart.node});  // Fails, with the reason, if it was not kept.
  }
  const NodeId id = side.model().findNode(node);
  const std::vector<Tensor> leaves = flattenValue(ours->get({id}));
  if (counterpart.ourLeaf >= leaves.size())
    fail(ErrorCode::Argument, node, " has no tensor number ", counterpart.ourLeaf);
  const Alignment pair = Comparator(side, {}).align(id, leaves[counterpart.ourLeaf], counterpart);
  if (!pair.theirs) fail(ErrorCode::Type, pair.note);
  return Value::tuple(std::vector{pair.ours, pair.theirs, subtractTensors(pair.ours, pair.theirs)});
}

}  // namespace relayscope::compare
