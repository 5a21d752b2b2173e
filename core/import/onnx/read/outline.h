// Reading a file that lies outside this memory, so that each of its weights is copied once, straight to its tensor.
#pragma once

#include "core/formats/input_file.h"

namespace relayscope {

/// A copy of a file. Of an ONNX model it leaves out the raw data of large initializers, whose places stay unwritten.
class Outline {
 public:
  explicit Outline(RangedFile file);

  /// Whether an initializer's raw data is long enough to be left out.
  static bool mayLack(std::string_view rawData);

  Bytes bytes() const { return {copy_.data(), copy_.size()}; }
  /// The tensor whose elements the file has at `place`, a part of bytes() that may have been left out.
  Tensor tensorAt(Bytes place, DType dtype, Shape shape) const;
  const RangedFile& file() const { return file_; }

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
