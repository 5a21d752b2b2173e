// Checked reading and writing of little-endian binary files.
#pragma once

#include <bit>
#include <concepts>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

static_assert(std::endian::native == std::endian::little, "integers and elements are copied as they lie in memory");

inline std::string_view asText(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline Bytes asBytes(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

/// Text from a file, made fit for a message: in quotes, shortened, and with unprintable bytes escaped.
std::string quotedText(std::string_view text);

/// Runs `body`, and puts `context` before the message of any Error from it.
void inContext(std::string_view context, const std::function<void()>& body);

/// The bytes that the elements of a tensor take. Refuses a shape that no tensor can have.
uint64_t storedBytes(DType dtype, const Shape& shape);

/// Fails unless `count` bytes lie between `offset` and `end`.
void checkRemaining(uint64_t offset, uint64_t end, uint64_t count, std::string_view what);

/// Bytes left over mean that a size was wrong, and so perhaps the values too.
void checkEnd(uint64_t offset, uint64_t end);

/// A cursor that never leaves its bytes. Each `what` names the thing read, for the error if the bytes end first.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : bytes_(bytes) {}

  size_t offset() const { return offset_; }
  size_t remaining() const { return bytes_.size() - offset_; }

  void seek(uint64_t offset, std::string_view what);
  Bytes take(uint64_t count, std::string_view what);
  Tensor takeTensor(DType dtype, Shape shape);

  template <std::integral T>
  T read(std::string_view what) {
    T value;
    std::memcpy(&value, take(sizeof value, what).data(), sizeof value);
    return value;
  }

  void expectEnd() const { checkEnd(offset_, bytes_.size()); }

 private:
  Bytes bytes_;
  size_t offset_ = 0;
};

class ByteWriter {
 public:
  /// Makes room for the tensors and their headers at once. Refuses a file beyond the limit.
  explicit ByteWriter(const NamedTensors& contents);

  size_t size() const { return bytes_.size(); }

  void append(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  void append(std::string_view text) { append(asBytes(text)); }

  template <std::integral T>
  void write(std::type_identity_t<T> value) {
    append(Bytes{reinterpret_cast<const uint8_t*>(&value), sizeof value});
  }

  std::vector<uint8_t> finish() { return std::move(bytes_); }

 private:
  std::vector<uint8_t> bytes_;
};

}  // namespace relayscope
