// Causal attention over a cache as one kernel. It does the arithmetic of the composite's nodes in their order, but
// copies the cache once, and does not repeat it for the heads that share it. It declines whatever they would refuse.
#include <algorithm>
#include <limits>

#include "core/backend/simd/kernels.h"
#include "core/backend/simd/multiply.h"
#include "core/backend/simd/requests.h"
#include "core/backend/simd/rows.h"
#include "core/ir/composite.h"

namespace relayscope::simd {
namespace {

enum Input : uint8_t { kQuery, kKey, kValue, kPastKey, kPastValue, kLast, kTotal, kCosines, kSines, kInputs };

struct Settings {
  explicit Settings(const Attributes& attributes)
      : heads(findAttribute(attributes, "num_heads")->whole),
        sharedHeads(findAttribute(attributes, "kv_num_heads")->whole),
        window(findAttribute(attributes, "local_window_size")->whole),
        scale(static_cast<float>(findAttribute(attributes, "scale")->number)),
        interleaved(findAttribute(attributes, "interleaved")->whole != 0) {}

  int64_t heads;
  int64_t sharedHeads;
  int64_t window;
  float scale;
  bool interleaved;
};

/// The new tokens' queries, keys or values.
struct Heads {
  const float* at(int64_t sequence, int64_t head, int64_t token) const {
    return packed.data<float>() + (sequence * packed.shape()[1] + token) * packed.shape()[2] +
           (first + head) * features;
  }

  Tensor packed;
  int64_t first = 0;
  int64_t features = 0;
};

class Attention {
 public:
  Attention(const Settings& settings, std::array<Tensor, kInputs> inputs)
      : settings_(settings), inputs_(std::move(inputs)) {}

  bool prepare() { return findHeads() && findPositions() && tablesFit(); }

  void run(std::span<Value> outputs) const {
    const Tensor keys = updatedCache(inputs_[kPastKey], key_, true);
    const Tensor values = updatedCache(inputs_[kPastValue], value_, false);
    const Tensor result = Tensor::uninitialized(DType::Float32, {batch_, tokens_, settings_.heads * features_});
    for (int64_t sequence = 0; sequence < batch_; ++sequence) {
      for (int64_t head = 0; head < settings_.sharedHeads; ++head) {
        const int64_t first = (sequence * settings_.sharedHeads + head) * room_ * features_;
        attend(sequence, head, *matrixOf(keys.view({1, features_, room_}, {0, 1, features_}, first)),
               *matrixOf(values.view({1, room_, features_}, {0, features_, 1}, first)), result);
      }
    }
    outputs[0] = result;
    outputs[1] = keys;
    outputs[2] = values;
  }

 private:
  bool has(Input input, const Shape& shape) const {
    return inputs_[input].dtype() == DType::Float32 && inputs_[input].shape() == shape;
  }

  bool findHeads() {
    const Tensor& query = inputs_[kQuery];
    const auto [heads, shared] = std::pair(settings_.heads, settings_.sharedHeads);
    if (query.rank() != 3 || query.size() == 0 || heads % shared != 0) return false;
    const int64_t packedHeads = inputs_[kKey] ? heads : heads + 2 * shared;
    batch_ = query.shape()[0];
    tokens_ = query.shape()[1];
    features_ = query.shape()[2] / packedHeads;
    if (!has(kQuery, {batch_, tokens_, packedHeads * features_})) return false;
    query_ = {query, 0, features_};
    key_ = inputs_[kKey] ? Heads{inputs_[kKey], 0, features_} : Heads{query, heads, features_};
    value_ = inputs_[kKey] ? Heads{inputs_[kValue], 0, features_} : Heads{query, heads + shared, features_};
    const Shape sharedShape = {batch_, tokens_, shared * features_};
    return !inputs_[kKey] || (has(kKey, sharedShape) && has(kValue, sharedShape));
  }

  bool findPositions() {
    if (inputs_[kPastKey]) {
      if (inputs_[kPastKey].rank() != 4) return false;
      cached_ = inputs_[kPastKey].shape()[2];
      const Shape past = {batch_, settings_.sharedHeads, cached_, features_};
      if (!has(kPastKey, past) || !has(kPastValue, past)) return false;
    }
    if (inputs_[kTotal].size() != 1 || static_cast<int64_t>(inputs_[kLast].size()) != batch_) return false;
    const auto total = elementAt<int64_t>(inputs_[kTotal], 0);
    room_ = std::max(total, cached_);
    last_ = elementsOf<int64_t>(inputs_[kLast]);
    for (const int64_t last : last_) {
      if (total < 0 || last < -1 || last >= room_) return false;
      const int64_t start = starts_.emplace_back(total > tokens_ ? last + 1 - tokens_ : 0);
      if (start < 0 || start > cached_ || start + tokens_ > room_) return false;
    }
    return true;
  }

  bool tablesFit() const {
    const Tensor& cosines = inputs_[kCosines];
    if (!cosines) return true;
    return cosines.rank() == 2 && cosines.size() > 0 && has(kCosines, cosines.shape()) &&
           has(kSines, cosines.shape()) && 2 * cosines.shape()[1] <= features_ &&
           std::ranges::max(starts_) + tokens_ <= cosines.shape()[0];
  }

  int64_t startOf(int64_t sequence) const { return starts_[static_cast<size_t>(sequence)]; }

  /// Copies a head, turned by its position's angles if there are any.
  void rotate(const float* from, int64_t position, float* to) const {
    std::copy_n(from, features_, to);
    if (!inputs_[kCosines]) return;
    const auto pairs = static_cast<size_t>(inputs_[kCosines].shape()[1]);
    const float* cos = inputs_[kCosines].data<float>() + static_cast<size_t>(position) * pairs;
    const float* sin = inputs_[kSines].data<float>() + static_cast<size_t>(position) * pairs;
    if (settings_.interleaved) {
      for (size_t i = 0; i < pairs; ++i) {
        to[2 * i] = from[2 * i] * cos[i] - from[2 * i + 1] * sin[i];
        to[2 * i + 1] = from[2 * i] * sin[i] + from[2 * i + 1] * cos[i];
      }
      return;
    }
    const float* y = from + pairs;
    forEachVector(pairs, to, [=](size_t i) { return load(from + i) * load(cos + i) - load(y + i) * load(sin + i); });
    forEachVector(pairs, to + pairs,
                  [=](size_t i) { return load(from + i) * load(sin + i) + load(y + i) * load(cos + i); });
  }

  Tensor updatedCache(const Tensor& past, const Heads& current, bool rotates) const {
    Tensor cache = Tensor::uninitialized(DType::Float32, {batch_, settings_.sharedHeads, room_, features_});
    for (int64_t index = 0; index < batch_ * settings_.sharedHeads; ++index) {
      const int64_t sequence = index / settings_.sharedHeads;
      const int64_t start = startOf(sequence);
      float* to = cache.data<float>() + index * room_ * features_;
      if (start > 0) to = std::copy_n(past.data<float>() + index * cached_ * features_, start * features_, to);
      for (int64_t token = 0; token < tokens_; ++token, to += features_) {
        const float* from = current.at(sequence, index % settings_.sharedHeads, token);
        rotates ? rotate(from, start + token, to) : static_cast<void>(std::copy_n(from, features_, to));
      }
      std::fill_n(to, (room_ - start - tokens_) * features_, 0.0F);
    }
    return cache;
  }

  void toWeights(int64_t sequence, int64_t token, float* scores) const {
    constexpr float kHidden = -std::numeric_limits<float>::infinity();
    // Padding stands at the last key.
    const int64_t end =
        std::min(startOf(sequence) + token, std::max<int64_t>(last_[static_cast<size_t>(sequence)], 0)) + 1;
    if (settings_.window > 0 && end > settings_.window) std::fill_n(scores, end - settings_.window, kHidden);
    std::fill(scores + end, scores + room_, kHidden);
    softmaxOfRow(scores, scores, static_cast<size_t>(room_));
  }

  /// For the query heads that share one head of the cache.
  void attend(int64_t sequence, int64_t sharedHead, const Matrix& keys, const Matrix& values,
              const Tensor& result) const {
    const int64_t group = settings_.heads / settings_.sharedHeads;
    const int64_t rows = group * tokens_;
    const auto features = static_cast<size_t>(features_);
    // A single row is summed in an order of its own, and the nodes have one for each head.
    const int64_t batch = tokens_ == 1 ? group : 1;
    const Tensor heads = Tensor::uninitialized(DType::Float32, {batch, rows / batch, features_});
    for (int64_t row = 0; row < rows; ++row) {
      float* to = heads.data<float>() + row * features_;
      rotate(query_.at(sequence, sharedHead * group + row / tokens_, row % tokens_), startOf(sequence) + row % tokens_,
             to);
      forEachVector(features, to, [to, scale = settings_.scale](size_t i) { return load(to + i) * scale; });
    }
    const Tensor scores = Tensor::uninitialized(DType::Float32, {batch, rows / batch, room_});
    multiply(heads, keys, kFloatArithmetic, Destination(scores.data<float>()));
    forEachRow(static_cast<size_t>(rows), static_cast<size_t>(room_), 16, [&](size_t row) {
      toWeights(sequence, static_cast<int64_t>(row) % tokens_, scores.data<float>() + row * static_cast<size_t>(room_));
    });
    multiply(scores, values, kFloatArithmetic, Destination(heads.data<float>()));
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t place = (sequence * tokens_ + row % tokens_) * settings_.heads + sharedHead * group + row / tokens_;
      std::copy_n(heads.data<float>() + row * features_, features, result.data<float>() + place * features_);
    }
  }

  const Settings& settings_;
  std::array<Tensor, kInputs> inputs_;
  Heads query_;
  Heads key_;
  Heads value_;
  int64_t batch_ = 0;
  int64_t tokens_ = 0;
  int64_t features_ = 0;
  /// The positions of the past, and of the new cache.
  int64_t cached_ = 0;
  int64_t room_ = 0;
  /// For each sequence, the positions of its first query and of its last key.
  std::vector<int64_t> starts_;
  std::vector<int64_t> last_;
};

class AttentionKernel final : public Kernel {
 public:
  explicit AttentionKernel(const Composite& composite) : composite_(composite), settings_(composite.attributes) {}

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    if (!std::ranges::all_of(inputs, &Value::isTensor)) return {};
    std::array<Tensor, kInputs> tensors;
    for (size_t i = 0, given = 0; i < kInputs; ++i) {
      if (composite_.has(i)) tensors[i] = inputs[given++].tensor().rowMajor();
    }
    Attention attention(settings_, std::move(tensors));
    if (!attention.prepare()) return {};
    attention.run(outputs);
    return "simd.attention";
  }

 private:
  const Composite& composite_;
  Settings settings_;
};

}  // namespace

std::unique_ptr<Kernel> makeAttention(const Composite& composite) {
  return std::make_unique<AttentionKernel>(composite);
}

}  // namespace relayscope::simd
