#include "core/import/onnx/read/outline.h"

#include <algorithm>
#include <array>

#include "core/formats/binary.h"
#include "core/import/onnx/read/proto.h"

namespace relayscope {
namespace {

/// No shorter range is read from the file, or left out.
constexpr size_t kLeastRange = size_t{16} * 1024;
/// A model's graph, its initializers, and their raw data.
constexpr std::array<uint32_t, 3> kWayToRawData = {7, 5, 9};
constexpr uint64_t kVarint = 0;
constexpr uint64_t kDelimited = 2;

}  // namespace

Outline::Outline(RangedFile file) : file_(std::move(file)), copy_(file_.sizeInMemory()) {
  // Three bytes tell a model that begins with its version, as every exporter's does.
  constexpr size_t kOpening = 3;
  copyUpTo(kOpening);
  if (copy_.size() > kLeastRange && onnx::beginsLikeModel(bytes().first(kOpening))) {
    skipRawData(0, copy_.size(), kWayToRawData);
  }
  copyUpTo(copy_.size());
}

bool Outline::mayLack(std::string_view rawData) { return rawData.size() >= kLeastRange; }

Tensor Outline::tensorAt(Bytes place, DType dtype, Shape shape) const {
  if (!mayLack(asText(place))) return Tensor::fromBytes(dtype, std::move(shape), place);
  return file_.tensorAt(static_cast<size_t>(place.data() - copy_.data()), dtype, std::move(shape));
}

void Outline::copyUpTo(size_t end) {
  if (end <= reached_) return;
  const size_t count = std::min(std::max(end - reached_, kLeastRange), copy_.size() - reached_);
  file_.read(reached_, {copy_.data() + reached_, count});
  reached_ += count;
}

bool Outline::readVarint(size_t& at, size_t end, uint64_t& value) {
  value = 0;
  for (unsigned shift = 0; at < end && shift < 64; shift += 7) {
    copyUpTo(at + 1);
    const uint8_t byte = copy_.data()[at++];
    value |= uint64_t{byte & 127U} << shift;
    if (byte < 128) return true;
  }
  return false;
}

/// It gives up at anything unusual, which is then copied whole, for the model's reader to judge.
void Outline::skipRawData(size_t at, size_t end, std::span<const uint32_t> path) {
  if (path.empty()) {
    copyUpTo(at);
    reached_ = std::max(reached_, end);
    return;
  }
  for (uint64_t key = 0, value = 0; readVarint(at, end, key) && readVarint(at, end, value);) {
    if ((key & 7U) == kVarint) continue;
    if ((key & 7U) != kDelimited || value > end - at) return;
    const auto length = static_cast<size_t>(value);
    if (key >> 3U == path[0] && length >= kLeastRange) skipRawData(at, at + length, path.subspan(1));
    at += length;
  }
}

}  // namespace relayscope
