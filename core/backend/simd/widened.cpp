// Running a float32 kernel on 16-bit floats, or on bytes where it only picks among them.
#include <algorithm>

#include "core/backend/simd/kernels.h"
#include "core/backend/simd/tile_conversions.h"

namespace relayscope::simd {
namespace {

/// Calls `convert(from, to, count)` on each tile of the tensor, in its order in memory.
template <class Convert>
Tensor converted(const Tensor& tensor, DType dtype, const Convert& convert) {
  return changeAlongAxis(tensor, 0, [&](const Tensor& dense, size_t /*position*/) {
    Tensor result = Tensor::uninitialized(dtype, dense.shape());
    for (size_t first = 0; first < dense.size(); first += kTileFloats) {
      convert(dense.data() + first * bytesPerElement(dense.dtype()),
              reinterpret_cast<float*>(result.data() + first * bytesPerElement(dtype)),
              std::min(kTileFloats, dense.size() - first));
    }
    return result;
  });
}

Tensor widened(const Tensor& tensor) {
  if (isFloat(tensor.dtype())) return castInOrder(tensor, DType::Float32);
  return converted(tensor, DType::Float32, [dtype = tensor.dtype()](const uint8_t* from, float* to, size_t count) {
    tiles::widen(dtype, from, to, count);
    tiles::integersToFloats({count, {to}, {1}, to, 0, 0});
  });
}

Tensor narrowed(const Tensor& tensor, DType dtype) {
  if (isFloat(dtype)) return castInOrder(tensor, dtype);
  return converted(tensor, dtype, [dtype](const uint8_t* from, float* to, size_t count) {
    std::array<float, kTileFloats> whole;
    tiles::floatsToIntegers({count, {reinterpret_cast<const float*>(from)}, {1}, whole.data(), 0, 0});
    tiles::narrowerFor(dtype)({count, {whole.data()}, {1}, to, 0, 0});
  });
}

class WidenedKernel final : public Kernel {
 public:
  WidenedKernel(std::unique_ptr<Kernel> kernel, DType dtype) : kernel_(std::move(kernel)), dtype_(dtype) {}

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    std::vector<Value> wide;
    wide.reserve(inputs.size());
    for (const Value& input : inputs) wide.emplace_back(widened(input.tensor()));
    const std::string_view name = kernel_->run(wide, outputs);
    wide.clear();
    if (!name.empty()) outputs[0] = narrowed(outputs[0].tensor(), dtype_);
    return name;
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  DType dtype_;
};

}  // namespace

std::unique_ptr<Kernel> throughFloats(std::unique_ptr<Kernel> kernel, DType dtype) {
  if (!kernel || dtype == DType::Float32) return kernel;
  return std::make_unique<WidenedKernel>(std::move(kernel), dtype);
}

}  // namespace relayscope::simd
