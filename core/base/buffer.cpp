#include "core/base/buffer.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/error.h"
#include "core/base/stored.h"

namespace relayscope {
namespace {

constexpr size_t kAlignment = 16;

/// Only the main thread makes and frees buffers.
int64_t live = 0;

#ifdef RELAYSCOPE_CHECK_OVERRUNS
// For AddressSanitizer, the slack is only the one vector that a kernel may read past the end. The sanitizer cannot
// forbid writing where it allows reading, so the slack holds a pattern that must still be there in the end.
constexpr size_t kSlack = 16;
constexpr uint8_t kPattern = 0xa5;

uint8_t* allocate(size_t size) {
  void* data = nullptr;
  if (size > SIZE_MAX - kSlack || posix_memalign(&data, kAlignment, size + kSlack) != 0) return nullptr;
  std::fill_n(static_cast<uint8_t*>(data) + size, kSlack, kPattern);
  return static_cast<uint8_t*>(data);
}

void release(uint8_t* data, size_t size) {
  // Writing to the first forbidden byte has the sanitizer report the buffer, and where it was made.
  if (std::count(data + size, data + size + kSlack, kPattern) != kSlack) {
    *static_cast<volatile uint8_t*>(data + size + kSlack) = 0;
  }
  std::free(data);
}
#else
constexpr size_t kSlack = 64;

uint8_t* allocate(size_t size) {
  if (size > SIZE_MAX - 2 * kSlack) return nullptr;
  return static_cast<uint8_t*>(std::aligned_alloc(kAlignment, (size + kSlack) / kAlignment * kAlignment));
}

void release(uint8_t* data, size_t /*size*/) { std::free(data); }
#endif

}  // namespace

int64_t Buffer::liveBytes() { return live; }

Buffer::Buffer(size_t size) : data_(allocate(size)), size_(size) {
  while (data_ == nullptr && dropKeptWeight()) data_ = allocate(size);
  if (data_ == nullptr) fail(ErrorCode::Memory, "out of memory for ", size, " more bytes");
  live += static_cast<int64_t>(size);
}

Buffer::~Buffer() {
  if (source_) return;
  live -= static_cast<int64_t>(size_);
  release(data_, size_);
}

std::shared_ptr<Buffer> Buffer::loaded() const {
  std::shared_ptr<Buffer> contents = loaded_.lock();
  if (contents) return contents;
  contents = std::make_shared<Buffer>(size_);
  source_->read({contents->data_, size_});
  loaded_ = contents;
  offerToKeep(*source_, contents);
  return contents;
}

uint8_t* Buffer::settle() const {
  settled_ = loaded();
  return data_ = settled_->data_;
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
