#include "core/formats/input_file.h"

#include <algorithm>

#include "core/base/error.h"

namespace relayscope {

RangedFile RangedFile::of(Bytes bytes) {
  return {bytes.size(), [bytes](uint64_t offset, std::span<uint8_t> target) {
            std::copy_n(bytes.data() + offset, target.size(), target.data());
          }};
}

size_t RangedFile::sizeInMemory() const {
  if (size > SIZE_MAX) fail(ErrorCode::Limit, "a file of ", size, " bytes does not fit WebAssembly's 4 GiB of memory");
  return static_cast<size_t>(size);
}

Tensor RangedFile::tensorAt(uint64_t offset, DType dtype, Shape shape) const {
  return storedTensor(dtype, std::move(shape), budget, [read = read, offset, dtype](std::span<uint8_t> target) {
    read(offset, target);
    if (dtype != DType::Bool) return;
    for (uint8_t& byte : target) byte = byte != 0 ? 1 : 0;
  });
}

InputFile::InputFile(RangedFile file)
    : file_(std::move(file)), head_(static_cast<size_t>(std::min<uint64_t>(file_.size, kHeadSize))) {
  file_.read(0, {head_.data(), head_.size()});
}

Bytes InputFile::bytes() const {
  if (!isLongerThanHead()) return head();
  if (!whole_) {
    auto whole = std::make_unique<Buffer>(file_.sizeInMemory());
    file_.read(kHeadSize, {whole->data() + kHeadSize, whole->size() - kHeadSize});
    std::ranges::copy(head(), whole->data());
    whole_ = std::move(whole);
  }
  return {whole_->data(), whole_->size()};
}

}  // namespace relayscope
