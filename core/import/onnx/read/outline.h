// Reading a file that lies outside this memory, so that each of its weights is copied once, straight to its tensor.
#pragma once

#include <functional>

#include "core/base/buffer.h"

namespace relayscope {

/// A file that is read by ranges, which the reader keeps within `size`.
struct RangedFile {
  static RangedFile of(Bytes bytes);

  uint64_t size = 0;
  std::function<void(uint64_t offset, std::span<uint8_t> target)> read;
};

/// A copy of a file. Of an ONNX model it leaves out the raw data of large initializers, whose places stay unwritten.
class Outline {
 public:
  explicit Outline(RangedFile file);

  Bytes bytes() const { return {copy_.data(), copy_.size()}; }
  /// What the file has at `place`, a part of bytes() that may have been left out.
  void read(Bytes place, uint8_t* target) const;

 private:
  void copyUpTo(size_t end);
  bool readVarint(size_t& at, size_t end, uint64_t& value);
  void skipRawData(size_t at, size_t end, std::span<const uint32_t> path);

  RangedFile file_;
  Buffer copy_;
  /// All before it is copied or left out.
  size_t reached_ = 0;
};

}  // namespace relayscope
