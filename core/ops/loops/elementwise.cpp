#include "core/ops/loops/elementwise.h"

#include "core/ops/loops/views.h"

namespace relayscope {
namespace {

template <class T>
void selectAs(const Tensor& result, const Tensor& mask, const Tensor& whenTrue, const Tensor& whenFalse) {
  std::array cursors{BroadcastCursor(mask, result), BroadcastCursor(whenTrue, result),
                     BroadcastCursor(whenFalse, result)};
  const size_t maskStep = cursors[0].step();
  const size_t trueStep = cursors[1].step();
  const size_t falseStep = cursors[2].step();
  for (size_t first = 0; first < result.size();) {
    const size_t count = std::min({cursors[0].run(), cursors[1].run(), cursors[2].run()});
    const uint8_t* chosen = mask.data() + cursors[0].offset();
    const T* trues = whenTrue.data<T>() + cursors[1].offset();
    const T* falses = whenFalse.data<T>() + cursors[2].offset();
    T* target = result.data<T>() + first;
    for (size_t i = 0; i < count; ++i) {
      // By bits, because a branch on a mask is unpredictable.
      const auto bits = static_cast<T>(T{0} - chosen[i * maskStep]);
      target[i] = static_cast<T>((trues[i * trueStep] & bits) | (falses[i * falseStep] & ~bits));
    }
    for (BroadcastCursor& cursor : cursors) cursor.advance(count);
    first += count;
  }
}

}  // namespace

template <Wide T>
void readBroadcast(const Tensor& operand, BroadcastCursor& cursor, std::span<T> values) {
  while (!values.empty()) {
    const std::span<T> run = values.first(std::min(cursor.run(), values.size()));
    if (cursor.step() == 0) {
      std::fill(run.begin(), run.end(), elementAt<T>(operand, cursor.offset()));
    } else {
      readElements<T>(operand, cursor.offset(), run);
    }
    cursor.advance(run.size());
    values = values.subspan(run.size());
  }
}

template void readBroadcast<double>(const Tensor&, BroadcastCursor&, std::span<double>);
template void readBroadcast<int64_t>(const Tensor&, BroadcastCursor&, std::span<int64_t>);
template void readBroadcast<uint64_t>(const Tensor&, BroadcastCursor&, std::span<uint64_t>);

Tensor selectElements(Tensor result, const Tensor& condition, const Tensor& whenTrue, const Tensor& whenFalse) {
  if (result.size() == 0) return result;
  const Tensor mask = castTensor(condition, DType::Bool);
  withSameWidth(result.dtype(), [&]<class T>(T) { selectAs<T>(result, mask, whenTrue, whenFalse); });
  return result;
}

}  // namespace relayscope
