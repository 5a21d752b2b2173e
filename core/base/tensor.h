// Tensors: cheap handles to elements that are never changed once their maker has filled them in.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/buffer.h"
#include "core/base/dtype.h"
#include "core/base/shape.h"

namespace relayscope {

/// A tensor may be a strided view of another's buffer. Plain kernels, file writers and the IR only ever see
/// row-major ones.
class Tensor {
 public:
  /// No tensor.
  Tensor() = default;

  /// These fail for a shape that is not static or is beyond the limits.
  static Tensor uninitialized(DType dtype, Shape shape);
  static Tensor zeros(DType dtype, Shape shape);
  /// Copies little-endian, row-major bytes, of which there must be just enough. Booleans become 0 or 1.
  static Tensor fromBytes(DType dtype, Shape shape, Bytes bytes);

  /// One whose row-major elements are read only when they are needed. Its views are deferred too.
  static Tensor deferred(DType dtype, Shape shape, std::shared_ptr<const BufferSource> source);

  explicit operator bool() const { return view_ != nullptr; }

  DType dtype() const { return view_->dtype; }
  const Shape& shape() const { return view_->shape; }
  const Strides& strides() const { return view_->strides; }
  size_t rank() const { return view_->shape.size(); }
  size_t size() const { return view_->size; }
  size_t byteSize() const { return size() * bytesPerElement(dtype()); }
  bool isRowMajor() const { return view_->rowMajor; }
  Buffer& buffer() const { return *view_->buffer; }
  /// Of the first element in the buffer, in bytes.
  size_t offset() const { return view_->offset; }
  bool isDeferred() const { return view_->buffer->source() != nullptr; }
  /// Whether no other view of its buffer is alive. Copies of one handle are one view.
  bool isSoleView() const { return view_->buffer.use_count() == 1; }

  /// The first element. Only the tensor's maker may write.
  template <class T = uint8_t>
  T* data() const {
    return reinterpret_cast<T*>(firstByte());
  }
  /// For a row-major tensor.
  Bytes bytes() const { return {data(), byteSize()}; }

  /// This tensor, or for a deferred one the same view of its contents, which last as long as the result does.
  Tensor loaded() const;
  /// The same if it is row-major, else a copy that is.
  Tensor rowMajor() const;

  /// The same elements under another shape: a view where the strides allow one, as they always do if row-major.
  Tensor reshaped(Shape shape) const;
  /// A view whose axis `i` is this tensor's axis `order[i]`.
  Tensor transposed(const std::vector<int64_t>& order) const;
  /// A view that starts `offset` elements after this tensor's first. Strides may be zero or negative; the caller keeps
  /// them in range. `view(...).rowMajor()` slices, reverses, broadcasts, tiles and permutes.
  Tensor view(Shape shape, Strides strides, int64_t offset = 0) const;
  /// The same bits as another dtype of the same width.
  Tensor reinterpreted(DType dtype) const;

 private:
  struct View {
    DType dtype;
    bool rowMajor;
    size_t size;
    Shape shape;
    Strides strides;
    std::shared_ptr<Buffer> buffer;
    size_t offset;
    /// Null if it is deferred.
    uint8_t* first;
  };

  Tensor(DType dtype, Shape shape, Strides strides, std::shared_ptr<Buffer> buffer, size_t offset);

  uint8_t* firstByte() const { return view_->first != nullptr ? view_->first : settle(); }
  uint8_t* settle() const;

  std::shared_ptr<const View> view_;
};

/// Copies between tensors of one dtype and shape, whatever their strides. With a view as `target` it fills part of a
/// new tensor.
void copyElements(const Tensor& source, const Tensor& target);

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

}  // namespace relayscope
