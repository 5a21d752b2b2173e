#include "core/base/buffer.h"

#include <cstdlib>

#include "core/base/error.h"

namespace relayscope {
namespace {

constexpr size_t kAlignment = 16;
constexpr size_t kSlack = 64;

/// Only the main thread makes and frees buffers.
int64_t live = 0;

uint8_t* allocate(size_t size) {
  if (size > SIZE_MAX - 2 * kSlack) return nullptr;
  return static_cast<uint8_t*>(std::aligned_alloc(kAlignment, (size + kSlack) / kAlignment * kAlignment));
}

}  // namespace

int64_t Buffer::liveBytes() { return live; }

Buffer::Buffer(size_t size) : data_(allocate(size)), size_(size) {
  if (data_ == nullptr) fail(ErrorCode::Memory, "out of memory for ", size, " more bytes");
  live += static_cast<int64_t>(size);
}

Buffer::~Buffer() {
  live -= static_cast<int64_t>(size_);
  std::free(data_);
}

std::shared_ptr<const void> Buffer::derivedForm(const FormKey& key,
                                                const std::function<std::shared_ptr<const void>()>& make) {
  for (const auto& [known, form] : forms_) {
    if (known == key) return form;
  }
  std::shared_ptr<const void> form = make();
  forms_.emplace_back(key, form);
  return form;
}

}  // namespace relayscope
