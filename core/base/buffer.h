// The memory behind tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace relayscope {

/// Borrowed bytes, such as a file's.
using Bytes = std::span<const uint8_t>;

/// Uninitialised, aligned for SIMD, and followed by slack because SIMD kernels read whole vectors.
class Buffer {
 public:
  /// Says which of a buffer's derived forms is meant.
  using FormKey = std::vector<int64_t>;

  explicit Buffer(size_t size);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  /// Of all buffers, for whoever must notice that a program is running away with the memory.
  static int64_t liveBytes();

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }

  /// Something computed from the contents, such as packed weights. It is made once and lives as long as they do, so
  /// every model and plan that shares the weights shares it too.
  std::shared_ptr<const void> derivedForm(const FormKey& key, const std::function<std::shared_ptr<const void>()>& make);

 private:
  uint8_t* data_;
  size_t size_;
  std::vector<std::pair<FormKey, std::shared_ptr<const void>>> forms_;
};

}  // namespace relayscope
