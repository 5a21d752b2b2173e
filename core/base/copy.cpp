// The one strided copy, behind every transpose, slice, broadcast and concatenation.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/base/tensor.h"

namespace relayscope {
namespace {

struct Axis {
  ptrdiff_t extent = 1;
  ptrdiff_t source = 1;
  ptrdiff_t target = 1;
};

/// The axes in the target's order in memory, with those that both sides walk evenly merged. There are at least two.
std::vector<Axis> mergedAxes(const Tensor& source, const Tensor& target) {
  std::vector<Axis> axes;
  for (size_t i = 0; i < source.rank(); ++i) {
    if (source.shape()[i] == 1) continue;
    const Axis axis{static_cast<ptrdiff_t>(source.shape()[i]), static_cast<ptrdiff_t>(source.strides()[i]),
                    static_cast<ptrdiff_t>(target.strides()[i])};
    const auto finer = [&](const Axis& other) { return std::abs(other.target) < std::abs(axis.target); };
    axes.insert(std::find_if(axes.begin(), axes.end(), finer), axis);
  }
  std::vector<Axis> merged;
  for (const Axis& axis : axes) {
    if (!merged.empty() && merged.back().source == int64_t{axis.source} * axis.extent &&
        merged.back().target == int64_t{axis.target} * axis.extent) {
      merged.back() = {merged.back().extent * axis.extent, axis.source, axis.target};
    } else {
      merged.push_back(axis);
    }
  }
  while (merged.size() < 2) merged.insert(merged.begin(), Axis{});
  return merged;
}

using Lanes = uint32_t __attribute__((vector_size(16)));

/// In WebAssembly a memcpy of unknown length is a call out to the engine, which is slow for a few bytes.
void copyBytes(uint8_t* to, const uint8_t* from, size_t count) {
  constexpr size_t kLongRow = 256;
  if (count >= kLongRow || count < sizeof(Lanes)) {
    std::memcpy(to, from, count);
    return;
  }
  for (size_t next = 0; next < count; next += sizeof(Lanes)) {
    const size_t at = std::min(next, count - sizeof(Lanes));
    std::memcpy(to + at, from + at, sizeof(Lanes));
  }
}

template <class T>
void copyRows(const T* source, T* target, Axis rows, Axis columns) {
  for (ptrdiff_t row = 0; row < rows.extent; ++row) {
    const T* from = source + row * rows.source;
    T* to = target + row * rows.target;
    if (columns.source == 1 && columns.target == 1) {
      copyBytes(reinterpret_cast<uint8_t*>(to), reinterpret_cast<const uint8_t*>(from),
                static_cast<size_t>(columns.extent) * sizeof(T));
    } else if (columns.source == 0 && columns.target == 1) {
      std::fill_n(to, columns.extent, *from);
    } else {
      for (ptrdiff_t i = 0; i < columns.extent; ++i) to[i * columns.target] = from[i * columns.source];
    }
  }
}

void transposeFourByFour(const uint32_t* source, ptrdiff_t sourceStep, uint32_t* target, ptrdiff_t targetStep) {
  const auto load = [&](ptrdiff_t i) {
    Lanes lanes;
    std::memcpy(&lanes, source + i * sourceStep, sizeof lanes);
    return lanes;
  };
  const auto store = [&](ptrdiff_t i, Lanes lanes) { std::memcpy(target + i * targetStep, &lanes, sizeof lanes); };
  const Lanes lowFirst = __builtin_shufflevector(load(0), load(1), 0, 4, 1, 5);
  const Lanes highFirst = __builtin_shufflevector(load(0), load(1), 2, 6, 3, 7);
  const Lanes lowSecond = __builtin_shufflevector(load(2), load(3), 0, 4, 1, 5);
  const Lanes highSecond = __builtin_shufflevector(load(2), load(3), 2, 6, 3, 7);
  store(0, __builtin_shufflevector(lowFirst, lowSecond, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(lowFirst, lowSecond, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(highFirst, highSecond, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(highFirst, highSecond, 2, 3, 6, 7));
}

/// For a source that is dense along `rows` and a target that is dense along `columns`. Strips keep both in cache.
template <class T>
void transposePlane(const T* source, T* target, Axis rows, Axis columns) {
  constexpr ptrdiff_t kStrip = 64;
  for (ptrdiff_t first = 0; first < columns.extent; first += kStrip) {
    const ptrdiff_t width = std::min(kStrip, columns.extent - first);
    const T* from = source + first * columns.source;
    T* to = target + first;
    ptrdiff_t row = 0;
    if constexpr (sizeof(T) == sizeof(uint32_t)) {
      for (; width >= 4 && row + 4 <= rows.extent; row += 4) {
        for (ptrdiff_t next = 0; next < width; next += 4) {
          const ptrdiff_t column = std::min(next, width - 4);  // The last block overlaps its neighbour.
          transposeFourByFour(from + column * columns.source + row, columns.source, to + row * rows.target + column,
                              rows.target);
        }
      }
    }
    if (row == rows.extent) continue;
    // The inner loop takes the longer side: an image's three channels would make a poor one.
    const Axis rest = {rows.extent - row, 1, rows.target};
    const Axis strip = {width, columns.source, 1};
    copyRows(from + row, to + row * rows.target, width < 4 ? strip : rest, width < 4 ? rest : strip);
  }
}

template <class T>
void copyAs(const Tensor& source, const Tensor& target) {
  std::vector<Axis> outer = mergedAxes(source, target);
  const Axis columns = outer.back();
  outer.pop_back();
  const auto dense = std::find_if(outer.begin(), outer.end(), [](const Axis& axis) { return axis.source == 1; });
  const bool transposes = columns.target == 1 && columns.source > 1 && dense != outer.end();
  if (transposes) std::swap(*dense, outer.back());
  const Axis rows = outer.back();
  outer.pop_back();

  Shape extents;
  for (const Axis& axis : outer) extents.push_back(axis.extent);
  std::vector<int64_t> index(outer.size());
  do {
    const T* from = source.data<T>();
    T* to = target.data<T>();
    for (size_t i = 0; i < outer.size(); ++i) {
      from += index[i] * outer[i].source;
      to += index[i] * outer[i].target;
    }
    (transposes ? transposePlane<T> : copyRows<T>)(from, to, rows, columns);
  } while (nextIndex(index, extents));
}

}  // namespace

void copyElements(const Tensor& source, const Tensor& target) {
  if (source.size() == 0) return;
  if (source.isDeferred()) return copyElements(source.loaded(), target);
  switch (bytesPerElement(source.dtype())) {
    case 1:
      return copyAs<uint8_t>(source, target);
    case 2:
      return copyAs<uint16_t>(source, target);
    case 4:
      return copyAs<uint32_t>(source, target);
    default:
      return copyAs<uint64_t>(source, target);
  }
}

}  // namespace relayscope
