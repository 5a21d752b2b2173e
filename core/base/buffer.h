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

/// Contents that are not worth holding, since they can be had again: from a file, or from a smaller form.
class BufferSource {
 public:
  virtual ~BufferSource() = default;

  virtual void read(std::span<uint8_t> target) const = 0;
};

/// Uninitialised, aligned for SIMD, and followed by slack because SIMD kernels read whole vectors.
class Buffer {
 public:
  /// Says which of a buffer's derived forms is meant.
  using FormKey = std::vector<int64_t>;

  explicit Buffer(size_t size);
  /// A deferred buffer, which has no memory of its own.
  Buffer(size_t size, std::shared_ptr<const BufferSource> source) : size_(size), source_(std::move(source)) {}
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  /// Of all buffers, for whoever must notice that a program is running away with the memory.
  static int64_t liveBytes();

  /// A deferred buffer holds its contents from then on, which `loaded` avoids.
  uint8_t* data() const { return data_ != nullptr ? data_ : settle(); }
  size_t size() const { return size_; }

  /// Null unless it was made deferred.
  const BufferSource* source() const { return source_.get(); }
  /// For a deferred buffer: an ordinary one with its contents, which all who ask share for as long as one holds it.
  std::shared_ptr<Buffer> loaded() const;

  /// Something computed from the contents, such as packed weights. It is made once and lives as long as they do, so
  /// every model and plan that shares the weights shares it too.
  std::shared_ptr<const void> derivedForm(const FormKey& key, const std::function<std::shared_ptr<const void>()>& make);

 private:
  uint8_t* settle() const;

  mutable uint8_t* data_ = nullptr;
  size_t size_;
  std::shared_ptr<const BufferSource> source_;
  mutable std::weak_ptr<Buffer> loaded_;
  mutable std::shared_ptr<Buffer> settled_;
  std::vector<std::pair<FormKey, std::shared_ptr<const void>>> forms_;
};

}  // namespace relayscope
