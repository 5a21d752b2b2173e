#include "core/analysis/diagnosis/health.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "core/analysis/scan.h"
#include "core/facts/facts.h"

namespace relayscope {
namespace {

/// The least magnitude that rounds to infinity.
constexpr double kBeyondHalf = 65520;
/// After a ReLU, half of the values are zero anyway, so a few zeros tell nothing.
constexpr size_t kLeastValuesInChannel = 16;

/// What is known of a tensor that is alive.
struct TensorInfo {
  NodeId maker = kNoId;
  /// The first subject to hold it, or kNoId while it is inside a layer.
  NodeId holder = kNoId;
  /// How many elements float16 could not hold, if they were counted.
  std::optional<size_t> overflows{};

  // These look through the nodes inside its layer, back to the layer's inputs.

  bool inputOverflows = false;
  /// False if its values were only moved, picked or filled in.
  bool isComputed = false;
  /// Whether its values were rounded and clamped to a narrow dtype.
  bool isQuantized = false;
  /// The subject that its channels came from.
  NodeId channelSource = kNoId;
};

struct ChannelRecord {
  NodeId node;
  TensorInfo info;
  size_t axis;
  std::vector<bool> dead;
  size_t values = 0;
};

/// The entries of `list` by node, added as they are asked for.
template <class Entry>
class ByNode {
 public:
  template <class Make>
  Entry& at(NodeId node, Make make) {
    const auto [place, isNew] = places_.emplace(node, list.size());
    return isNew ? list.emplace_back(make()) : list[place->second];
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

class HealthCheck {
 public:
  HealthCheck(Plan& plan, bool nodes) : program_(plan.program()), facts_(plan.facts()), subjects_(plan, nodes) {}

  void follow(const Evaluation& evaluation) {
    const std::vector<Tensor> results = tensorsIn(evaluation.value);
    for (const Tensor& tensor : results) {
      TensorInfo& info = tensors_[keyOf(tensor)];
      if (makes(program_, evaluation, tensor)) info = infoOf(evaluation);
      if (!subjects_.introduces(evaluation, tensor)) continue;
      info.holder = evaluation.node;
      info.overflows = checkRange(evaluation, tensor, info);
      if (evaluation.isGiven || &tensor != results.data()) continue;
      const std::optional<double> zero =
          isFloat(tensor.dtype()) ? 0 : zeroPoints_[facts_.quantization().quantizerOf(info.maker)];
      if (info.isQuantized && isNarrowInteger(tensor.dtype())) checkSaturation(tensor, info, zero);
      // What a loop changes a little in each round is not read whole each time.
      if (zero && evaluation.edit == nullptr) checkChannels(tensor, info, *zero);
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
      const ChannelRecord* source = channels_.find(record.info.channelSource);
      const bool isInherited = source != nullptr && source != &record && source->dead == record.dead;
      if (isInherited || !record.info.isComputed || record.values < kLeastValuesInChannel) continue;
      std::vector<size_t> channels;
      for (size_t i = 0; i < record.dead.size(); ++i) {
        if (record.dead[i]) channels.push_back(i);
      }
      if (!channels.empty())
        health.dead.push_back({subjects_.describe(record.node), record.axis, channels, record.dead.size()});
    }
    return health;
  }

 private:
  TensorInfo infoOf(const Evaluation& evaluation) {
    const ExprNode& call = program_.expr(evaluation.node);
    TensorInfo info{.maker = evaluation.node, .isComputed = !is(call.op, CostRule::Free)};
    if (evaluation.isGiven) return info;
    if (quantises(call)) zeroPoints_[evaluation.node] = soleValueOf(evaluation.arguments[zeroPointPlace(call)]);
    // Once the qnn operators are lowered, a clip and a cast are what is left of them.
    info.isQuantized = quantises(call) || (is(call.op, Computation::Cast) && isClipped(evaluation.arguments[0]));
    for (const Tensor& tensor : tensorsIn(evaluation.arguments)) {
      const TensorInfo& operand = tensors_[keyOf(tensor)];
      const bool isInner = operand.holder == kNoId;
      info.inputOverflows = info.inputOverflows || (isInner ? operand.inputOverflows : operand.overflows > 0U);
      if (isInner && is(call.op, CostRule::Free)) {
        info.isComputed = info.isComputed || operand.isComputed;
        info.isQuantized = info.isQuantized || operand.isQuantized;
      }
      const NodeId source = isInner ? operand.channelSource : operand.holder;
      const bool keepsChannels = !is(call.op, Family::Convolution, Family::Product);
      if (keepsChannels && info.channelSource == kNoId && channels_.find(source) != nullptr)
        info.channelSource = source;
    }
    return info;
  }

  bool isClipped(const Value& operand) {
    const NodeId maker = tensors_[keyOf(operand.tensor())].maker;
    return maker != kNoId && is(program_.expr(maker).op, Computation::Clamp);
  }

  void checkChannels(const Tensor& tensor, const TensorInfo& info, double zero) {
    const Strides steps = facts_.layout().channelStepsOf(info.maker, tensor.shape());
    if (steps.empty() || tensor.size() == 0) return;
    const size_t count = channelCount(steps, tensor.shape());
    const auto axis = static_cast<size_t>(std::max_element(steps.begin(), steps.end()) - steps.begin());
    const std::vector<bool> zeros = constantChannels(tensor, steps, count, zero);
    ChannelRecord& record = channels_.at(info.holder, [&] { return ChannelRecord{info.holder, info, axis, zeros}; });
    std::vector<bool>& dead = record.dead;
    for (size_t i = 0; i < dead.size(); ++i) dead[i] = dead[i] && dead.size() == count && zeros[i];
    record.values += tensor.size() / count;
  }

  void checkSaturation(const Tensor& tensor, const TensorInfo& info, std::optional<double> zero) {
    const DType dtype = tensor.dtype();
    Saturation& entry = saturated_.at(info.holder, [&] { return Saturation{subjects_.describe(info.holder), dtype}; });
    // A range that begins at zero does a ReLU's work on purpose.
    if (zero && *zero != lowestValue(dtype)) entry.low += countEqual(tensor, lowestValue(dtype));
    if (zero != highestValue(dtype)) entry.high += countEqual(tensor, highestValue(dtype));
    entry.size += tensor.size();
  }

  /// As far as checkRange() needs it, without a pass over a large tensor that a loop has changed a little.
  LargeValues largeValuesIn(const Evaluation& evaluation, const Tensor& tensor, const HalfOverflow& entry) {
    const Tensor* viewed = viewedBy(evaluation, tensor);
    if (viewed != nullptr && tensors_[keyOf(*viewed)].overflows == 0U) return {};
    const std::optional<size_t> inBase =
        evaluation.edit ? tensors_[keyOf(evaluation.edit->base)].overflows : std::nullopt;
    if (!inBase || entry.size == 0) return findLargeValues(tensor, kBeyondHalf);
    size_t count = *inBase;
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

  std::optional<size_t> checkRange(const Evaluation& evaluation, const Tensor& tensor, const TensorInfo& info) {
    if (!isFloat(tensor.dtype()) || tensor.dtype() == DType::Float16 || !subjects_.nameOf(info.holder))
      return std::nullopt;
    HalfOverflow& entry = overflows_.at(info.holder, [&] { return HalfOverflow{subjects_.describe(info.holder)}; });
    const LargeValues large = largeValuesIn(evaluation, tensor, entry);
    entry.size += tensor.size();
    if (large.count == 0) return 0;
    if (entry.count == 0) entry.inherited = info.inputOverflows;
    entry.count += large.count;
    if (std::abs(large.largest) > std::abs(entry.largest)) {
      entry.largest = large.largest;
      entry.index = indexAt(tensor.shape(), large.position);
    }
    return large.count;
  }

  const Program& program_;
  Facts& facts_;
  Subjects subjects_;
  std::map<TensorKey, TensorInfo> tensors_;
  /// Of each quantising call, in its latest round, if there is one for its whole result.
  std::map<NodeId, std::optional<double>> zeroPoints_;
  ByNode<ChannelRecord> channels_;
  ByNode<Saturation> saturated_;
  ByNode<HalfOverflow> overflows_;
};

}  // namespace

Task<Health> healthOf(const Trace& trace, double saturation, bool nodes) {
  HealthCheck check(trace.plan(), nodes);
  co_await replay(trace, [&](const Evaluation& evaluation) {
    check.follow(evaluation);
    return true;
  });
  co_return check.finish(saturation);
}

}  // namespace relayscope
