// The discrete Fourier transform.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/elements.h"
#include "core/ops/loops/views.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

/// Without std::complex's care for infinities, which makes a product a library call.
struct Complex {
  double real = 0;
  double imaginary = 0;
};

/// Cooley and Tukey's transform for any length, splitting by its least factor.
class Fourier {
 public:
  Fourier(size_t length, bool inverse) : roots_(length), scratch_(length) {
    for (size_t i = 0; i < length; ++i) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
      roots_[i] = {std::cos(angle), inverse ? std::sin(angle) : -std::sin(angle)};
    }
  }

  /// Of every `stride`th input.
  void transform(const Complex* input, Complex* output, size_t stride = 1) {
    const size_t length = roots_.size() / stride;
    if (length == 1) {
      *output = *input;
      return;
    }
    size_t radix = 2;
    while (length % radix != 0) ++radix;
    const size_t part = length / radix;
    for (size_t i = 0; i < radix; ++i) transform(input + i * stride, output + i * part, stride * radix);
    for (size_t k = 0; k < length; ++k) {
      Complex total = output[k % part];
      for (size_t i = 1, turn = k; i < radix; ++i, turn = (turn + k) % length) {
        const Complex value = output[i * part + k % part];
        const Complex root = roots_[turn * stride];
        total.real += value.real * root.real - value.imaginary * root.imaginary;
        total.imaginary += value.real * root.imaginary + value.imaginary * root.real;
      }
      scratch_[k] = total;
    }
    std::copy_n(scratch_.begin(), length, output);
  }

 private:
  std::vector<Complex> roots_;
  std::vector<Complex> scratch_;
};

/// Whether the input is half of a spectrum, and the result real.
bool givesReals(const Call& call) { return call.flag("inverse") && call.flag("onesided"); }

/// (data, axis, length), the data's last axis holding real parts alone, or real and imaginary ones.
std::optional<size_t> signalAxis(const Call& call) {
  const std::optional<int64_t> listed = knownInteger(call, 1, "the axis");
  if (!listed) return std::nullopt;
  const size_t axis = normalizeAxis(*listed, call.rank(0));
  require(axis + 1 < call.rank(0), "the last axis of ", call.shape(0), " holds the parts of a number, not a signal");
  return axis;
}

int64_t signalLength(const Call& call, int64_t extent) {
  std::optional<int64_t> length = givesReals(call) ? 2 * (extent - 1) : extent;
  if (extent == kAnyExtent) length.reset();
  if (isGiven(call, 2)) length = knownInteger(call, 2, "the length");
  if (!length) return kAnyExtent;
  require(*length > 0, "the length must be positive, but is ", *length);
  return extentFrom(static_cast<double>(*length));
}

Type fourierRule(const Call& call) {
  requireFloats(call, 0, "the signal");
  Shape shape = call.shape(0);
  require(shape.size() >= 2 && shape.back() != 0 && shape.back() <= 2,
          "the last axis of the signal must have the extent 1 or 2, but its shape is ", shape);
  if (const std::optional<size_t> axis = signalAxis(call)) {
    const int64_t length = signalLength(call, shape[*axis]);
    const bool halved = call.flag("onesided") && !givesReals(call) && length != kAnyExtent;
    shape[*axis] = halved ? length / 2 + 1 : length;
  } else {
    shape.assign(shape.size(), kAnyExtent);
  }
  shape.back() = givesReals(call) ? 1 : 2;
  return Type::tensor(call.dtype(0), shape);
}

/// Fills `signal`, cutting the lane or padding it with zeros. A half spectrum gets its mirror image.
void readSignal(const std::vector<double>& lane, size_t parts, bool half, std::vector<Complex>& signal) {
  const size_t count = std::min(lane.size() / parts, half ? signal.size() / 2 + 1 : signal.size());
  std::fill(signal.begin(), signal.end(), Complex());
  for (size_t i = 0; i < count; ++i) {
    const Complex value = {lane[i * parts], parts == 2 ? lane[i * parts + 1] : 0};
    if (half && i > 0) signal[signal.size() - i] = {value.real, -value.imaginary};
    signal[i] = value;
  }
}

Value fourier(const Call& call) {
  if (elementCount(call.result().shape()) == 0) return call.allocate();
  const size_t rank = call.rank(0);
  const size_t axis = *signalAxis(call);
  const std::vector<int64_t> order = orderMovingAxis(rank, axis, rank - 2);
  const Tensor source = call.tensor(0).transposed(order).rowMajor();
  const Tensor target = Tensor::uninitialized(call.dtype(0), permuted(call.result().shape(), order));
  const auto length = static_cast<size_t>(signalLength(call, call.shape(0)[axis]));
  const bool half = givesReals(call);
  const double divisor = call.flag("inverse") ? static_cast<double>(length) : 1;
  Fourier plan(length, call.flag("inverse"));
  std::vector<Complex> signal(length);
  std::vector<Complex> spectrum(length);
  std::vector<double> input(static_cast<size_t>(elementCount(source.shape(), rank - 2)));
  std::vector<double> output(static_cast<size_t>(elementCount(target.shape(), rank - 2)));
  for (size_t lane = 0; lane < target.size() / output.size(); ++lane) {
    readElements<double>(source, lane * input.size(), input);
    readSignal(input, static_cast<size_t>(source.shape().back()), half, signal);
    plan.transform(signal.data(), spectrum.data());
    for (size_t i = 0; i < output.size(); ++i) {
      const Complex value = spectrum[half ? i : i / 2];
      output[i] = (half || i % 2 == 0 ? value.real : value.imaginary) / divisor;
    }
    writeElements<double>(target, lane * output.size(), output);
  }
  return target.transposed(orderMovingAxis(rank, rank - 2, axis)).rowMajor();
}

constexpr Declaration kOperators[] = {
    {"onnx.dft", "data shape shape?", traits::kOther, "inverse: bool = false; onesided: bool = false", fourierRule,
     fourier},
};

}  // namespace

OnnxFamily onnxSignalOperators() { return kOperators; }

}  // namespace relayscope
