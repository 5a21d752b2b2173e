// The heavy first member of a group: a convolution or a product.
#pragma once

#include <memory>
#include <string_view>

#include "core/backend/simd/tile_pass.h"
#include "core/ir/call.h"

namespace relayscope::simd {

/// Where a producer's result goes: a dense array of floats, or of int32s.
class Destination {
 public:
  explicit Destination(float* data, const TilePass* pass = nullptr) : data_(data), pass_(pass) {}

  float* data() const { return data_; }

  /// Each element must be reported once, when it is final, so that the rest of the group can follow while it is in
  /// cache.
  void finish(size_t first, size_t count, size_t thread) const {
    if (pass_ != nullptr) pass_->finish(first, count, thread);
  }
  void finishAll() const {
    if (pass_ != nullptr) pass_->finishAll();
  }

 private:
  float* data_;
  const TilePass* pass_;
};

class Producer {
 public:
  virtual ~Producer() = default;

  /// Returns the kernel's name, or nothing if these values need the plain one.
  virtual std::string_view produce(std::span<const Tensor> operands, const Destination& destination) = 0;
  /// The result in its declared shape, from the flat array that was produced.
  virtual Tensor shaped(const Tensor& flat) const = 0;
};

/// These give null for a call that they have no kernel for. `invariantWeights` says whether to keep the packed form.
std::unique_ptr<Producer> makeConvolution(const Call& call, bool invariantWeights);
std::unique_ptr<Producer> makeProduct(const Call& call, bool invariantWeights);

}  // namespace relayscope::simd
