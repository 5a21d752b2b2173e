#include "core/run/recycler.h"

#include <algorithm>

#include "core/ops/loops/indexing.h"
#include "core/ops/loops/views.h"

namespace relayscope {
namespace {

/// A round holds a version for each of its scatters, so these bound what one round can do in linear time.
constexpr size_t kMostVersions = 64;
constexpr size_t kMostTensors = 64;

}  // namespace

Tensor Recycler::copyOfNewest(Versions& versions) {
  const Tensor& newest = versions.back().storage;
  Tensor copy;
  auto later = versions.end();
  for (auto version = versions.begin(); version + 1 != versions.end(); ++version) {
    if (!version->storage || !version->storage.isSoleView()) continue;
    copy = std::exchange(version->storage, {});
    later = version + 1;
  }
  if (!copy) return copyOf(newest);
  for (; later != versions.end(); ++later) {
    const size_t bytes = later->blockBytes;
    for (const int64_t block : later->blocks) {
      std::copy_n(newest.data() + block * bytes, bytes, copy.data() + block * bytes);
    }
  }
  return copy;
}

Tensor Recycler::scatter(const Tensor& data, const Scattering& scattering, std::optional<Edit>& edit) {
  // The scatter itself is done on the blocks that it touches, gathered into a small tensor.
  std::vector<int64_t> blocks = scattering.blocks;
  std::ranges::sort(blocks);
  blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
  std::vector<int64_t> places = scattering.blocks;
  for (int64_t& place : places) place = std::ranges::lower_bound(blocks, place) - blocks.begin();
  const auto length = static_cast<int64_t>(scattering.updates.size() / places.size());
  const Tensor before = gatherBlocks(Tensor::uninitialized(data.dtype(), {std::ssize(blocks), length}), data, blocks);
  const Tensor after = scatterBlocks(before, scattering.updates, places, scattering.merge);

  const auto known = std::ranges::find_if(tensors_, [&](const Versions& versions) {
    const Tensor& newest = versions.back().storage;
    return newest.data() == data.data() && newest.size() == data.size() && newest.dtype() == data.dtype();
  });
  const Tensor storage = known == tensors_.end() ? copyOf(data) : copyOfNewest(*known);
  if (known == tensors_.end()) {
    tensors_.remove_if([](const Versions& versions) { return versions.back().storage.isSoleView(); });
    if (tensors_.size() == kMostTensors) tensors_.pop_back();
    tensors_.emplace_front();
  } else {
    tensors_.splice(tensors_.begin(), tensors_, known);
    edit = {data, {before}, {after}, {.baseShape = data.shape(), .blocks = blocks, .blockLength = length}};
  }
  const size_t bytes = after.byteSize() / blocks.size();
  for (size_t i = 0; i < blocks.size(); ++i) {
    std::copy_n(after.data() + i * bytes, bytes, storage.data() + blocks[i] * bytes);
  }
  Versions& versions = tensors_.front();
  versions.push_back({storage, std::move(blocks), bytes});
  while (versions.size() > kMostVersions || !versions.front().storage) versions.pop_front();
  return storage.view(data.shape(), rowMajorStrides(data.shape()));
}

}  // namespace relayscope
