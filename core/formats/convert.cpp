#include "core/formats/convert.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/elements.h"
#include "core/base/error.h"
#include "core/base/stored.h"

namespace relayscope {
namespace {

bool survives(double before, double after, DType from, DType to) {
  if (isFloat(to)) return std::isfinite(after) || !std::isfinite(before);
  // A cast stops at the highest 64-bit integer, which as a double equals the one beyond it.
  return before == after && (!isFloat(from) || before < highestValue(to) + 1);
}

[[noreturn]] void refuseElement(const Tensor& tensor, size_t index, DType dtype) {
  const std::string value =
      withWideType(tensor.dtype(), [&](auto wide) { return concat(elementAt<decltype(wide)>(tensor, index)); });
  fail(ErrorCode::Binding, "element ", index, " is ", value, ", which ", dtype, " cannot hold");
}

Tensor convertNow(const Tensor& tensor, DType dtype) {
  constexpr size_t kBlock = 512;
  const Tensor source = tensor.rowMajor();
  Tensor converted = castTensor(source, dtype);
  std::array<double, kBlock> before{};
  std::array<double, kBlock> after{};
  for (size_t first = 0; first < source.size(); first += kBlock) {
    const size_t count = std::min(kBlock, source.size() - first);
    readElements<double>(source, first, {before.data(), count});
    readElements<double>(converted, first, {after.data(), count});
    for (size_t i = 0; i < count; ++i) {
      if (!survives(before[i], after[i], source.dtype(), dtype)) refuseElement(source, first + i, dtype);
    }
  }
  return converted;
}

}  // namespace

Tensor convertTensor(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  if (!staysInFile(tensor)) return convertNow(tensor, dtype);
  // A value that does not survive must be refused now, and not in the middle of a run.
  const bool widens =
      isFloat(tensor.dtype()) && isFloat(dtype) && bytesPerElement(dtype) > bytesPerElement(tensor.dtype());
  if (!widens) convertNow(tensor, dtype);
  return convertedInFile(tensor, dtype, tensor.shape(),
                         [dtype](const Tensor& read) { return castTensor(read, dtype); });
}

}  // namespace relayscope
