#include "core/base/tensor.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace relayscope {
namespace {

size_t checkedSize(DType dtype, const Shape& shape) {
  checkShape(shape);
  if (!isStatic(shape)) fail(ErrorCode::Type, "a tensor cannot have the shape ", shape);
  const int64_t count = elementCount(shape);
  const int64_t bytes = count * static_cast<int64_t>(bytesPerElement(dtype));
  if (bytes > limits::kTensorBytes) {
    fail(ErrorCode::Limit, "a ", dtype, " tensor of shape ", shape, " needs ", bytes,
         " bytes, beyond the limit of 2 GiB a tensor");
  }
  return static_cast<size_t>(count);
}

bool areRowMajor(const Shape& shape, const Strides& strides) {
  int64_t expected = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

/// Strides under which `target` walks the elements in the same order, if there are any. Both shapes hold the same,
/// positive, number of elements.
std::optional<Strides> stridesAfterReshape(const Shape& shape, const Strides& strides, const Shape& target) {
  Strides result(target.size(), 1);
  size_t axis = shape.size();
  int64_t available = 1;  // Extent of the evenly spaced run that the next target axes are cut from.
  int64_t step = 1;
  for (size_t position = target.size(); position-- > 0;) {
    while (available % target[position] != 0) {
      if (shape[--axis] == 1) continue;
      if (available == 1) step = strides[axis];
      if (strides[axis] != step * available) return std::nullopt;
      available *= shape[axis];
    }
    result[position] = step;
    step *= target[position];
    available /= target[position];
  }
  return result;
}

}  // namespace

Tensor::Tensor(DType dtype, Shape shape, Strides strides, std::shared_ptr<Buffer> buffer, size_t offset) {
  const size_t size = checkedSize(dtype, shape);
  const bool rowMajor = size == 0 || areRowMajor(shape, strides);
  uint8_t* first = buffer->source() == nullptr ? buffer->data() + offset : nullptr;
  view_ = std::make_shared<const View>(
      View{dtype, rowMajor, size, std::move(shape), std::move(strides), std::move(buffer), offset, first});
}

uint8_t* Tensor::settle() const { return buffer().data() + offset(); }

Tensor Tensor::deferred(DType dtype, Shape shape, std::shared_ptr<const BufferSource> source) {
  auto buffer = std::make_shared<Buffer>(checkedSize(dtype, shape) * bytesPerElement(dtype), std::move(source));
  Strides strides = rowMajorStrides(shape);
  return {dtype, std::move(shape), std::move(strides), std::move(buffer), 0};
}

Tensor Tensor::loaded() const {
  return isDeferred() ? Tensor(dtype(), shape(), strides(), buffer().loaded(), offset()) : *this;
}

Tensor Tensor::uninitialized(DType dtype, Shape shape) {
  auto buffer = std::make_shared<Buffer>(checkedSize(dtype, shape) * bytesPerElement(dtype));
  Strides strides = rowMajorStrides(shape);
  return {dtype, std::move(shape), std::move(strides), std::move(buffer), 0};
}

Tensor Tensor::zeros(DType dtype, Shape shape) {
  Tensor tensor = uninitialized(dtype, std::move(shape));
  std::memset(tensor.data(), 0, tensor.byteSize());
  return tensor;
}

Tensor Tensor::fromBytes(DType dtype, Shape shape, Bytes bytes) {
  const size_t needed = checkedSize(dtype, shape) * bytesPerElement(dtype);
  if (bytes.size() != needed) {
    fail(ErrorCode::File, "a ", dtype, " tensor of shape ", shape, " needs ", needed, " bytes, but has ", bytes.size());
  }
  Tensor tensor = uninitialized(dtype, std::move(shape));
  if (dtype == DType::Bool) {
    std::transform(bytes.begin(), bytes.end(), tensor.data(), [](uint8_t byte) { return byte != 0; });
  } else {
    std::copy(bytes.begin(), bytes.end(), tensor.data());
  }
  return tensor;
}

Tensor Tensor::rowMajor() const {
  if (isRowMajor()) return loaded();
  Tensor copy = uninitialized(dtype(), shape());
  copyElements(loaded(), copy);
  return copy;
}

Tensor Tensor::reshaped(Shape shape) const {
  if (checkedSize(dtype(), shape) != size()) fail(ErrorCode::Type, "cannot reshape ", this->shape(), " to ", shape);
  if (!isRowMajor()) {
    if (auto kept = stridesAfterReshape(this->shape(), strides(), shape)) return view(std::move(shape), *kept);
  }
  Strides strides = rowMajorStrides(shape);
  return (isRowMajor() ? *this : rowMajor()).view(std::move(shape), std::move(strides));
}

Tensor Tensor::transposed(const std::vector<int64_t>& order) const {
  return view(permuted(shape(), order), permuted(strides(), order));
}

Tensor Tensor::view(Shape shape, Strides strides, int64_t offset) const {
  const bool empty = std::find(shape.begin(), shape.end(), 0) != shape.end();
  const int64_t skipped = empty ? 0 : offset * static_cast<int64_t>(bytesPerElement(dtype()));
  return {dtype(), std::move(shape), std::move(strides), view_->buffer, view_->offset + static_cast<size_t>(skipped)};
}

Tensor Tensor::reinterpreted(DType dtype) const {
  if (bytesPerElement(dtype) != bytesPerElement(this->dtype())) {
    fail(ErrorCode::Type, "cannot reinterpret ", this->dtype(), " as ", dtype, ", which has another width");
  }
  return {dtype, shape(), strides(), view_->buffer, offset()};
}

}  // namespace relayscope
