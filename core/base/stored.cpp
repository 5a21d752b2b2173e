#include "core/base/stored.h"

#include <algorithm>
#include <map>
#include <utility>

namespace relayscope {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20;
/// Weights may bring all buffers to this. The rest of the 4 GiB is for runs and traces.
constexpr int64_t kRoomForWeights = 2816 * kMebibyte;
/// Files of up to this size are read at once however full the memory is.
constexpr int64_t kLeastLimit = 256 * kMebibyte;
/// Less than the room, since the weights that are not kept need some on their way through.
constexpr int64_t kRoomForKeeping = 2048 * kMebibyte;
/// Smaller tensors are always read at once. Shapes and settings are among them.
constexpr size_t kLeastDeferred = size_t{64} * 1024;

class StoredSource;

/// By their contents, whose order in memory makes the gaps join up when they are dropped from the end.
std::map<const uint8_t*, const StoredSource*>& keptSources() {
  static auto* const sources = new std::map<const uint8_t*, const StoredSource*>();
  return *sources;
}

int64_t keptBytes = 0;

class StoredSource final : public BufferSource {
 public:
  StoredSource(std::shared_ptr<WeightBudget> budget, WriteElements write)
      : budget_(std::move(budget)), write_(std::move(write)) {}
  ~StoredSource() override { drop(); }
  StoredSource(const StoredSource&) = delete;
  StoredSource& operator=(const StoredSource&) = delete;

  void read(std::span<uint8_t> target) const override { write_(target); }

  const std::shared_ptr<WeightBudget>& budget() const { return budget_; }

  void offer(const std::shared_ptr<Buffer>& contents) const {
    if (Buffer::liveBytes() > kRoomForKeeping || !budget_->take(contents->size())) return;
    kept_ = contents;
    keptBytes += static_cast<int64_t>(kept_->size());
    keptSources().emplace(kept_->data(), this);
  }

  void drop() const {
    if (!kept_) return;
    keptSources().erase(kept_->data());
    keptBytes -= static_cast<int64_t>(kept_->size());
    budget_->giveBack(kept_->size());
    kept_.reset();
  }

 private:
  std::shared_ptr<WeightBudget> budget_;
  WriteElements write_;
  mutable std::shared_ptr<Buffer> kept_;
};

const StoredSource* storedSourceOf(const Tensor& tensor) {
  return dynamic_cast<const StoredSource*>(tensor.buffer().source());
}

}  // namespace

WeightBudget::WeightBudget(std::optional<int64_t> limit)
    : limit_(limit.value_or(std::max(kRoomForWeights - (Buffer::liveBytes() - keptBytes), kLeastLimit))) {}

bool WeightBudget::take(size_t bytes) {
  if (held_ + static_cast<int64_t>(bytes) > limit_) return false;
  held_ += static_cast<int64_t>(bytes);
  return true;
}

Tensor storedTensor(DType dtype, Shape shape, const std::shared_ptr<WeightBudget>& budget, WriteElements write) {
  const bool isLarge = static_cast<uint64_t>(elementCount(shape)) * bytesPerElement(dtype) >= kLeastDeferred;
  if (budget && budget->isExceeded() && isLarge) {
    return Tensor::deferred(dtype, std::move(shape), std::make_shared<StoredSource>(budget, std::move(write)));
  }
  Tensor tensor = Tensor::uninitialized(dtype, std::move(shape));
  write({tensor.data(), tensor.byteSize()});
  if (budget) budget->take(tensor.byteSize());
  return tensor;
}

bool staysInFile(const Tensor& tensor) { return storedSourceOf(tensor) != nullptr; }

Tensor convertedInFile(const Tensor& tensor, DType dtype, Shape shape, std::function<Tensor(const Tensor&)> convert) {
  const auto write = [tensor, convert = std::move(convert)](std::span<uint8_t> target) {
    // Not by `loaded`, which would spend the budget on a form that nothing else reads.
    const Tensor original = Tensor::uninitialized(tensor.dtype(), tensor.shape());
    tensor.buffer().source()->read({original.data(), original.byteSize()});
    const Tensor converted = convert(original);
    std::ranges::copy(converted.bytes(), target.data());
  };
  return storedTensor(dtype, std::move(shape), storedSourceOf(tensor)->budget(), write);
}

bool mayKeepFormOf(const Tensor& weights, size_t bytes) {
  const bool isOfFile = weights.isDeferred() ? staysInFile(weights) : keptSources().contains(weights.buffer().data());
  return !isOfFile && Buffer::liveBytes() + static_cast<int64_t>(bytes) <= kRoomForWeights;
}

void offerToKeep(const BufferSource& source, const std::shared_ptr<Buffer>& contents) {
  if (const auto* stored = dynamic_cast<const StoredSource*>(&source)) stored->offer(contents);
}

bool dropKeptWeight() {
  if (keptSources().empty()) return false;
  keptSources().rbegin()->second->drop();
  return true;
}

}  // namespace relayscope
