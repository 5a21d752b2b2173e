// Checked reading and writing of little-endian binary files.
#include "core/formats/binary.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"

namespace relayscope {

std::string quotedText(std::string_view text) {
  constexpr size_t kLongest = 120;
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out = "\"";
  while (!text.empty() && out.size() < kLongest) {
    const size_t length = utf8::characterAt(text, 0).length;
    const auto lead = static_cast<uint8_t>(text[0]);
    if (length == 0 || lead < ' ' || lead == 0x7F) {
      out += {'\\', 'x', kDigits[lead >> 4], kDigits[lead & 15]};
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out + (text.empty() ? "\"" : "...\"");
}

void inContext(std::string_view context, const std::function<void()>& body) {
  try {
    body();
  } catch (Error& error) {
    error.message = concat(context, ": ", error.message);
    throw;
  }
}

uint64_t storedBytes(DType dtype, const Shape& shape) {
  for (const int64_t extent : shape) {
    if (extent < 0) fail(ErrorCode::File, "the shape has the negative extent ", extent);
  }
  checkShape(shape);
  return static_cast<uint64_t>(elementCount(shape)) * bytesPerElement(dtype);
}

void checkRemaining(uint64_t offset, uint64_t end, uint64_t count, std::string_view what) {
  if (count <= end - offset) return;
  fail(ErrorCode::File, "cut short or corrupt: ", what, " at byte ", offset, " should take ", count,
       " bytes, but the end is at byte ", end);
}

void checkEnd(uint64_t offset, uint64_t end) {
  if (offset == end) return;
  fail(ErrorCode::File, "the data ends at byte ", offset, " but is followed by ", end - offset,
       end - offset == 1 ? " more byte" : " more bytes",
       ": the file is corrupt, was copied as text, or is several files joined");
}

void ByteReader::seek(uint64_t offset, std::string_view what) {
  if (offset > bytes_.size()) {
    fail(ErrorCode::File, "cut short or corrupt: ", what, " should be at byte ", offset, ", but the end is at byte ",
         bytes_.size());
  }
  offset_ = static_cast<size_t>(offset);
}

Bytes ByteReader::take(uint64_t count, std::string_view what) {
  checkRemaining(offset_, bytes_.size(), count, what);
  const Bytes taken = bytes_.subspan(offset_, static_cast<size_t>(count));
  offset_ += taken.size();
  return taken;
}

Tensor ByteReader::takeTensor(DType dtype, Shape shape) {
  const uint64_t size = storedBytes(dtype, shape);
  const Bytes elements = take(size, concat("the ", dtype, " data of shape ", shape));
  return Tensor::fromBytes(dtype, std::move(shape), elements);
}

ByteWriter::ByteWriter(const NamedTensors& contents) {
  constexpr uint64_t kHeaderRoom = 256;
  uint64_t size = kHeaderRoom;
  for (const auto& [name, tensor] : contents) {
    size += kHeaderRoom + tensor.byteSize() + uint64_t{2} * name.size() + uint64_t{16} * tensor.rank();
  }
  if (size > limits::kArchiveBytes) {
    fail(ErrorCode::Limit, "the file would take about ", size,
         " bytes, beyond the limit of 2 GiB; write fewer tensors");
  }
  bytes_.reserve(static_cast<size_t>(size));
}

}  // namespace relayscope
