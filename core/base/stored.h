// Weights that stay in their file, because they do not all fit the memory.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/base/tensor.h"

namespace relayscope {

/// How much of the weights in some files may be held. It decides whether they are read at once or stay there.
class WeightBudget {
 public:
  /// By default it is as much as leaves room for a run, beside what is in memory now.
  explicit WeightBudget(std::optional<int64_t> limit);

  /// Tells of weights that are about to be read.
  void expect(uint64_t bytes) { expected_ += static_cast<int64_t>(bytes); }
  bool isExceeded() const { return expected_ > limit_; }

  /// Whether there was room for that many more bytes, which then count as held.
  bool take(size_t bytes);
  void giveBack(size_t bytes) { held_ -= static_cast<int64_t>(bytes); }

 private:
  int64_t limit_;
  int64_t expected_ = 0;
  int64_t held_ = 0;
};

using WriteElements = std::function<void(std::span<uint8_t> target)>;

/// The tensor that `write` fills in. A large one is deferred if there is a budget and it is exceeded, and `write` is
/// then kept.
Tensor storedTensor(DType dtype, Shape shape, const std::shared_ptr<WeightBudget>& budget, WriteElements write);

/// Whether it is such a deferred tensor, or a view of one.
bool staysInFile(const Tensor& tensor);

/// What `convert` makes of a row-major tensor that stays in its file. The result stays there too, within the same
/// budget.
Tensor convertedInFile(const Tensor& tensor, DType dtype, Shape shape, std::function<Tensor(const Tensor&)> convert);

/// Whether a derived form of that size is worth keeping: not for weights that stay in a file, nor when memory is short.
bool mayKeepFormOf(const Tensor& weights, size_t bytes);

/// For Buffer. A run sweeps the weights in order, so the latest used would be the last needed again. The first that fit
/// are therefore kept, and the rest are read each time.
void offerToKeep(const BufferSource& source, const std::shared_ptr<Buffer>& contents);

/// For Buffer, when memory has run out. False if no weight is kept.
bool dropKeptWeight();

}  // namespace relayscope
