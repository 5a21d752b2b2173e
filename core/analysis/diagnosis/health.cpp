#include "core/analysis/diagnosis/health.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "core/analysis/diagnosis/calls.h"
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
  /// See channelStepsOf().
  Strides channelSteps{};
  /// The value that stands for zero.
  std::optional<double> zero{};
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

/// These take the result's zero point last.
bool quantises(const ExprNode& call, const Tensor& result) {
  return isNarrowInteger(result.dtype()) && (call.symbol.starts_with("qnn.") || call.symbol == "onnx.quantize") &&
         !sumsProducts(call);
}

std::optional<double> soleValueOf(const Value& value) {
  if (!value.isTensor() || value.tensor().size() == 0) return std::nullopt;
  const double first = valueAt(value.tensor(), Shape(value.tensor().rank()));
  return countEqual(value.tensor(), first) == value.tensor().size() ? std::optional(first) : std::nullopt;
}

Strides transposedSteps(const ExprNode& call, const Strides& steps) {
  const auto rank = static_cast<int64_t>(steps.size());
  std::vector<int64_t> order;
  for (const Attribute& axis : attributeOf(call, "axes").items) order.push_back((axis.whole + rank) % rank);
  return order.empty() ? Strides(steps.rbegin(), steps.rend()) : permuted(steps, order);
}

class Examination {
 public:
  explicit Examination(const Model& model) : program_(model.program()), names_(model.names()) {}

  void follow(const Evaluation& evaluation) {
    const ExprNode& expr = program_.expr(evaluation.node);
    const std::vector<Tensor> results = tensorsIn(evaluation.value);
    for (const Tensor& tensor : results) {
      if (!makes(program_, evaluation, tensor)) continue;
      Note note{evaluation.node};
      if (isFloat(tensor.dtype())) note.zero = 0;
      note.overflows = checkRange(evaluation, tensor);
      if (!evaluation.isGiven && &tensor == results.data()) {
        const Note source = sourceOf(evaluation, tensor);
        note.channelSteps = channelStepsOf(expr, tensor.shape());
        if (note.channelSteps.empty()) note.channelSteps = source.channelSteps;
        if (quantises(expr, tensor)) {
          note.zero = soleValueOf(evaluation.arguments.back());
        } else if (!note.zero && (expr.op->fusion == Fusion::Injective || mentions(expr, {"clip", "max", "relu"}))) {
          note.zero = source.zero;
        }
        checkSaturation(evaluation, tensor, note);
        checkChannels(tensor, note, source.node);
      }
      notes_[keyOf(tensor)] = std::move(note);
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
      if (isAny && !isInherited && record.values >= kLeastValuesInChannel) health.dead.push_back(record.channels);
    }
    return health;
  }

 private:
  /// The operand whose channels are the result's, with its steps as they are in the result.
  Note sourceOf(const Evaluation& evaluation, const Tensor& result) {
    const ExprNode& call = program_.expr(evaluation.node);
    if (sumsProducts(call)) return {};
    const bool keepsAxes = call.op->fusion <= Fusion::Broadcast || mentions(call, {"qnn.", "_norm", "dropout"});
    for (const Tensor& operand : tensorsIn(evaluation.arguments)) {
      Note note = notes_[keyOf(operand)];
      if (note.channelSteps.empty()) continue;
      if (call.symbol == "transpose") {
        note.channelSteps = transposedSteps(call, note.channelSteps);
        return note;
      }
      if (keepsAxes && operand.shape() == result.shape()) return note;
      if (!channelStepsOf(call, result.shape()).empty()) return note;
    }
    return {};
  }

  void checkChannels(const Tensor& tensor, const Note& note, NodeId source) {
    const Strides& steps = note.channelSteps;
    if (steps.empty() || !note.zero || tensor.size() == 0) return;
    const size_t count = channelCount(steps, tensor.shape());
    const auto axis = static_cast<size_t>(std::max_element(steps.begin(), steps.end()) - steps.begin());
    const std::vector<bool> level = constantChannels(tensor, steps, count, *note.zero);
    ChannelRecord& record = channels_.at(note.node, {{note.node, axis, level}, 0, source});
    std::vector<bool>& dead = record.channels.dead;
    for (size_t i = 0; i < dead.size(); ++i) dead[i] = dead[i] && dead.size() == count && level[i];
    record.values += tensor.size() / count;
  }

  void checkSaturation(const Evaluation& evaluation, const Tensor& tensor, const Note& note) {
    const ExprNode& call = program_.expr(evaluation.node);
    const DType dtype = tensor.dtype();
    // Once the qnn operators are lowered, a clip and a cast are what is left of them.
    const bool isLowered = call.symbol == "cast" && isNarrowInteger(dtype) && isClipped(evaluation.arguments[0]);
    if (!quantises(call, tensor) && !isLowered) return;
    Saturation& entry = saturated_.at(evaluation.node, {evaluation.node, dtype});
    // A range that begins at zero does a ReLU's work on purpose.
    if (note.zero && *note.zero != lowestValue(dtype)) entry.low += countEqual(tensor, lowestValue(dtype));
    if (note.zero != highestValue(dtype)) entry.high += countEqual(tensor, highestValue(dtype));
    entry.size += tensor.size();
  }

  bool isClipped(const Value& operand) {
    const NodeId maker = notes_[keyOf(operand.tensor())].node;
    return maker != kNoId && isOneOf(program_.expr(maker), {"clip"});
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
  std::map<TensorKey, Note> notes_;
  ByNode<ChannelRecord> channels_;
  ByNode<Saturation> saturated_;
  ByNode<HalfOverflow> overflows_;
};

}  // namespace

Health healthOf(const Trace& trace, double saturation) {
  Examination examination(*trace.plan().model);
  replay(trace, [&](const Evaluation& evaluation) {
    examination.follow(evaluation);
    return true;
  });
  return examination.finish(saturation);
}

}  // namespace relayscope
