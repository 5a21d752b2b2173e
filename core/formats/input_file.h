// A user's file, which lies outside this memory and is copied in only as far as it is needed.
#pragma once

#include <functional>
#include <memory>

#include "core/base/stored.h"

namespace relayscope {

/// A file that is read by ranges, which the reader keeps within `size`.
struct RangedFile {
  static RangedFile of(Bytes bytes);

  /// Fails if the file would not fit the memory.
  size_t sizeInMemory() const;

  /// The tensor whose row-major elements begin at `offset`. It may stay in the file.
  Tensor tensorAt(uint64_t offset, DType dtype, Shape shape) const;

  uint64_t size = 0;
  std::function<void(uint64_t offset, std::span<uint8_t> target)> read;
  /// Only for a file that can be read for as long as a copy of `read` lives.
  std::shared_ptr<WeightBudget> budget{};
};

class InputFile {
 public:
  static constexpr size_t kHeadSize = size_t{64} * 1024;

  explicit InputFile(RangedFile file);
  explicit InputFile(Bytes bytes) : InputFile(RangedFile::of(bytes)) {}

  /// The first kHeadSize bytes, or fewer if the file is shorter.
  Bytes head() const { return {head_.data(), head_.size()}; }
  bool isLongerThanHead() const { return file_.size > head_.size(); }
  /// The whole file, which is copied when it is first asked for.
  Bytes bytes() const;
  /// For a reader that copies each weight straight to its tensor.
  const RangedFile& ranges() const { return file_; }

 private:
  RangedFile file_;
  Buffer head_;
  mutable std::unique_ptr<Buffer> whole_;
};

}  // namespace relayscope
