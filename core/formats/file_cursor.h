// Checked reading of a little-endian file of any size, from its start to its end.
#pragma once

#include "core/formats/binary.h"
#include "core/formats/input_file.h"

namespace relayscope {

/// As ByteReader, for a file that is not in memory. Tensors go straight from the file to their own memory.
class FileCursor {
 public:
  explicit FileCursor(RangedFile file) : file_(std::move(file)) {}

  uint64_t offset() const { return offset_; }
  uint64_t remaining() const { return file_.size - offset_; }

  /// Fails unless that many bytes are left.
  void require(uint64_t count, std::string_view what) const { checkRemaining(offset_, file_.size, count, what); }
  /// The bytes last until the next call.
  Bytes take(uint64_t count, std::string_view what);
  Tensor takeTensor(DType dtype, Shape shape);

  template <std::integral T>
  T read(std::string_view what) {
    return ByteReader(take(sizeof(T), what)).read<T>(what);
  }

  void expectEnd() const { checkEnd(offset_, file_.size); }

 private:
  RangedFile file_;
  uint64_t offset_ = 0;
  /// A copy of the part of the file that ends at `windowEnd_`, so that a header's fields take one read.
  std::vector<uint8_t> window_;
  uint64_t windowEnd_ = 0;
};

}  // namespace relayscope
