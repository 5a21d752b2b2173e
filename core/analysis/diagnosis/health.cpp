#include "core/analysis/diagnosis/health.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "core/facts/facts.h"
#include "core/run/replay.h"

namespace relayscope {
namespace {

/// The least magnitude that rounds to infinity.
constexpr double kBeyondHalf = 65520;
/// After a ReLU, half of the values are zero anyway, so a few zeros tell nothing.
constexpr size_t kLeastValuesInChannel = 16;

/// What is known of a tensor that is alive.
struct Note {
  NodeId node = kNoId;
  /// The elements that float16 could not hold.
  size_t overflows = 0;
};

struct ChannelRecord {
  DeadChannels channels;
  size_t values = 0;
  /// The node that its channels came from.
  NodeId source = kNoId;
};

/// The entries of `list` by node, added as they are asked for.
template <class Entry>
class ByNode {
 public:
  Entry& at(NodeId node, Entry fresh) {
    const auto [place, isNew] = places_.emplace(node, list.size());
    return isNew ? list.emplace_back(std::move(fresh)) : list[place->second];
  }
  const Entry* find(NodeId node) const {
    const auto place = places_.find(node);
    return place == places_.end() ? nullptr : &list[place->second];
  }

  std::vector<Entry> list;

 private:
  std::map<NodeId, size_t> places_;
};

bool isNarrowInteger(DType dtype) { return isInteger(dtype) && bytesPerElement(dtype) <= 2; }

bool quantises(const ExprNode& call) { return is(call.op, QuantizationRule::Quantizes, QuantizationRule::Requantizes); }

size_t zeroPointPlace(const ExprNode& call) { return call.op->operands.find(OperandRole::ResultZeroPoint).value_or(0); }

std::optional<double> soleValueOf(const Value& value) {
  if (!value.isTensor() || value.tensor().size() == 0) return std::nullopt;
  const double first = valueAt(value.tensor(), Shape(value.tensor().rank()));
  return countEqual(value.tensor(), first) == value.tensor().size() ? std::optional(first) : std::nullopt;
}

class Examination {
 public:
  explicit Examination(Plan& plan) : program_(plan.program()), names_(plan.model->names()), facts_(plan.facts()) {}

  void follow(const Evaluation& evaluation) {
    const ExprNode& expr = program_.expr(evaluation.node);
    const std::vector<Tensor> results = tensorsIn(evaluation.value);
    for (const Tensor& tensor : results) {
      if (!makes(program_, evaluation, tensor)) continue;
      Note note{evaluation.node};
      note.overflows = checkRange(evaluation, tensor);
      if (!evaluation.isGiven && &tensor == results.data()) {
        if (quantises(expr)) zeroPoints_[evaluation.node] = soleValueOf(evaluation.arguments[zeroPointPlace(expr)]);
        const std::optional<double> zero =
            isFloat(tensor.dtype()) ? 0 : zeroPoints_[facts_.quantization().quantizerOf(evaluation.node)];
        checkSaturation(evaluation, tensor, zero);
        if (zero) checkChannels(evaluation, tensor, *zero);
      }
      notes_[keyOf(tensor)] = note;
    }
  }

  Health finish(double saturation) {
    Health health{{}, std::move(saturated_.list), std::move(overflows_.list)};
    std::erase_if(health.overflows, [](const HalfOverflow& entry) { return entry.count == 0; });
    std::erase_if(health.saturated, [&](const Saturation& entry) {
      const size_t count = entry.low + entry.high;
      return count < 2 || static_cast<double>(count) <= saturation * static_cast<double>(entry.size);
    });
    for (const ChannelRecord& record : channels_.list) {
      const std::vector<bool>& dead = record.channels.dead;
      const ChannelRecord* source = channels_.find(record.source);
      const bool isInherited = source != nullptr && source != &record && source->channels.dead == dead;
      const bool isAny = std::find(dead.begin(), dead.end(), true) != dead.end();
      // What only moves, picks or fills in values kills no channel.
      const bool computes = !is(program_.expr(record.channels.node).op, CostRule::Free);
      if (isAny && computes && !isInherited && record.values >= kLeastValuesInChannel)
        health.dead.push_back(record.channels);
    }
    return health;
  }

 private:
  /// The node whose channels the result's came from.
  NodeId sourceOf(const Evaluation& evaluation) {
    if (is(program_.expr(evaluation.node).op, Family::Convolution, Family::Product)) return kNoId;
    for (const Tensor& operand : tensorsIn(evaluation.arguments)) {
      if (const NodeId maker = notes_[keyOf(operand)].node; channels_.find(maker) != nullptr) return maker;
    }
    return kNoId;
  }

  void checkChannels(const Evaluation& evaluation, const Tensor& tensor, double zero) {
    const NodeId node = evaluation.node;
    const Strides steps = facts_.layout().channelStepsOf(node, tensor.shape());
    // What a loop changes a little in each round is not read whole each time.
    if (steps.empty() || tensor.size() == 0 || evaluation.edit != nullptr) return;
    const size_t count = channelCount(steps, tensor.shape());
    const auto axis = static_cast<size_t>(std::max_element(steps.begin(), steps.end()) - steps.begin());
    const std::vector<bool> level = constantChannels(tensor, steps, count, zero);
    ChannelRecord& record = channels_.at(node, {{node, axis, level}, 0, sourceOf(evaluation)});
    std::vector<bool>& dead = record.channels.dead;
    for (size_t i = 0; i < dead.size(); ++i) dead[i] = dead[i] && dead.size() == count && level[i];
    record.values += tensor.size() / count;
  }

  void checkSaturation(const Evaluation& evaluation, const Tensor& tensor, std::optional<double> zero) {
    const ExprNode& call = program_.expr(evaluation.node);
    const DType dtype = tensor.dtype();
    // Once the qnn operators are lowered, a clip and a cast are what is left of them.
    const bool isLowered = is(call.op, Computation::Cast) && isClipped(evaluation.arguments[0]);
    if (!isNarrowInteger(dtype) || (!quantises(call) && !isLowered)) return;
    Saturation& entry = saturated_.at(evaluation.node, {evaluation.node, dtype});
    // A range that begins at zero does a ReLU's work on purpose.
    if (zero && *zero != lowestValue(dtype)) entry.low += countEqual(tensor, lowestValue(dtype));
    if (zero != highestValue(dtype)) entry.high += countEqual(tensor, highestValue(dtype));
    entry.size += tensor.size();
  }

  bool isClipped(const Value& operand) {
    const NodeId maker = notes_[keyOf(operand.tensor())].node;
    return maker != kNoId && is(program_.expr(maker).op, Computation::Clamp);
  }

  /// As far as checkRange() needs it, without a pass over a large tensor that a loop has changed a little.
  LargeValues excessIn(const Evaluation& evaluation, const Tensor& tensor, const HalfOverflow& entry) {
    if (const Tensor* viewed = viewedBy(evaluation, tensor)) {
      const Note& whole = notes_[keyOf(*viewed)];
      if (whole.node != kNoId && !names_.nameOf(whole.node).empty() && whole.overflows == 0) return {};
    }
    if (evaluation.edit == nullptr || entry.size == 0) return findLargeValues(tensor, kBeyondHalf);
    size_t count = notes_[keyOf(evaluation.edit->base)].overflows;
    for (const Tensor& added : evaluation.edit->added) {
      const LargeValues part = findLargeValues(added, kBeyondHalf);
      if (std::abs(part.largest) > std::abs(entry.largest)) return findLargeValues(tensor, kBeyondHalf);
      count += part.count;
    }
    for (const Tensor& removed : evaluation.edit->removed) {
      count -= std::min(count, findLargeValues(removed, kBeyondHalf).count);
    }
    return count > 0 && entry.count == 0 ? findLargeValues(tensor, kBeyondHalf) : LargeValues{count};
  }

  size_t checkRange(const Evaluation& evaluation, const Tensor& tensor) {
    if (!isFloat(tensor.dtype()) || tensor.dtype() == DType::Float16 || names_.nameOf(evaluation.node).empty()) {
      return 0;
    }
    HalfOverflow& entry = overflows_.at(evaluation.node, {evaluation.node});
    const LargeValues excess = excessIn(evaluation, tensor, entry);
    entry.size += tensor.size();
    if (excess.count == 0) return 0;
    for (const Tensor& operand : entry.count == 0 ? tensorsIn(evaluation.arguments) : std::vector<Tensor>{}) {
      entry.inherited = entry.inherited || notes_[keyOf(operand)].overflows > 0;
    }
    entry.count += excess.count;
    if (std::abs(excess.largest) > std::abs(entry.largest)) {
      entry.largest = excess.largest;
      entry.index = indexOf(tensor.shape(), excess.position);
    }
    return excess.count;
  }

  const Program& program_;
  const NameTable& names_;
  Facts& facts_;
  std::map<TensorKey, Note> notes_;
  /// Of each quantising call, in its latest round, if there is one for its whole result.
  std::map<NodeId, std::optional<double>> zeroPoints_;
  ByNode<ChannelRecord> channels_;
  ByNode<Saturation> saturated_;
  ByNode<HalfOverflow> overflows_;
};

}  // namespace

Health healthOf(const Trace& trace, double saturation) {
  Examination examination(trace.plan());
  replay(trace, [&](const Evaluation& evaluation) {
    examination.follow(evaluation);
    return true;
  });
  return examination.finish(saturation);
}

}  // namespace relayscope
