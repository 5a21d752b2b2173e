// Discrete Fourier transforms, summed directly.
#include <cmath>
#include <numbers>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

struct Complex {
  double real = 0;
  double imaginary = 0;
};

class Transform {
 public:
  Transform(size_t length, bool inverse) : roots_(length) {
    for (size_t i = 0; i < length; ++i) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
      roots_[i] = {std::cos(angle), inverse ? std::sin(angle) : -std::sin(angle)};
    }
  }

  /// One frequency of a signal whose `i`th sample is `sample(i)`.
  template <class Sample>
  Complex at(size_t frequency, Sample sample) const {
    Complex sum;
    const size_t step = frequency % roots_.size();
    for (size_t i = 0, turn = 0; i < roots_.size(); ++i, turn = (turn + step) % roots_.size()) {
      const Complex value = sample(i);
      const Complex root = roots_[turn];
      sum.real += value.real * root.real - value.imaginary * root.imaginary;
      sum.imaginary += value.real * root.imaginary + value.imaginary * root.real;
    }
    return sum;
  }

 private:
  std::vector<Complex> roots_;
};

Type dftRule(const Call& call) {
  requireFloats(call, 0, "the real parts");
  call.commonDType(0, 1);
  require(call.rank(0) > 0 && shapesAgree(call.shape(0), call.shape(1)),
          "the real and imaginary parts must have one shape with an axis, but have ", call.shape(0), " and ",
          call.shape(1));
  return Type::tuple({call.type(0), call.type(1)});
}

Value dft(const Call& call) {
  const std::vector<double> reals = elementsOf<double>(call.tensor(0));
  const std::vector<double> imaginaries = elementsOf<double>(call.tensor(1));
  const size_t length = reals.empty() ? 0 : static_cast<size_t>(call.shape(0).back());
  const Transform transform(length, call.flag("inverse"));
  const double divisor = call.flag("inverse") ? static_cast<double>(length) : 1;
  std::vector<double> realResults;
  std::vector<double> imaginaryResults;
  for (size_t first = 0; first < reals.size(); first += length) {
    for (size_t frequency = 0; frequency < length; ++frequency) {
      const Complex sum =
          transform.at(frequency, [&](size_t i) { return Complex{reals[first + i], imaginaries[first + i]}; });
      realResults.push_back(sum.real / divisor);
      imaginaryResults.push_back(sum.imaginary / divisor);
    }
  }
  return Value::tuple(std::vector{tensorOf(call.dtype(0), call.shape(0), realResults),
                                  tensorOf(call.dtype(0), call.shape(0), imaginaryResults)});
}

/// The result's last axes are frequency, frame, and real or imaginary.
Type stftRule(const Call& call) {
  const Shape& signal = call.shape(0);
  const int64_t frame = call.extent("n_fft", 1);
  const int64_t hop = call.extent("hop_length", 1);
  const int64_t window = call.extent("win_length", 1);
  requireFloats(call, 0, "the signal");
  require((signal.size() == 1 || signal.size() == 2) && fitsWithin({frame}, {signal.back()}),
          "the signal must have rank 1 or 2 and at least n_fft = ", frame, " samples, but its shape is ", signal);
  require(window <= frame && fitsWithin({window}, call.shape(1)), "win_length, ", window,
          ", must be within both n_fft, ", frame, ", and the window, whose shape is ", call.shape(1));
  const int64_t frames = signal.back() == kAnyExtent ? kAnyExtent : (signal.back() - frame) / hop + 1;
  const Shape spectra{call.flag("onesided") ? frame / 2 + 1 : frame, frames, 2};
  return Type::tensor(call.dtype(0), joinShapes(axesOf(signal, 0, signal.size() - 1), spectra));
}

/// As in TVM, a window shorter than n_fft is not padded: it sets the length of the transform.
Value stft(const Call& call) {
  Tensor result = call.allocate();
  const std::vector<double> signal = elementsOf<double>(call.tensor(0));
  const std::vector<double> window = elementsOf<double>(call.tensor(1));
  const Transform transform(static_cast<size_t>(call.integer("win_length")), false);
  const double divisor = call.flag("normalized") ? std::sqrt(static_cast<double>(call.integer("n_fft"))) : 1;
  const int64_t hop = call.integer("hop_length");
  const Shape extents = joinShapes({call.rank(0) == 2 ? call.shape(0)[0] : 1},
                                   axesOf(result.shape(), result.rank() - 3, result.rank() - 1));
  std::vector<int64_t> place(extents.size());  // Batch, frequency and frame.
  for (size_t next = 0; next < result.size(); next += 2, nextIndex(place, extents)) {
    const double* samples = signal.data() + place[0] * call.shape(0).back() + place[2] * hop;
    const Complex sum =
        transform.at(static_cast<size_t>(place[1]), [&](size_t i) { return Complex{samples[i] * window[i]}; });
    const double parts[] = {sum.real / divisor, sum.imaginary / divisor};
    writeElements<double>(result, next, parts);
  }
  return result;
}

}  // namespace

void addFourierOperators(Registry& registry) {
  const char* const frames =
      "n_fft: int = -1; hop_length: int = -1; win_length: int = -1; normalized: bool = false; onesided: bool = true";
  const Declaration rows[] = {
      {"dft", "data data", traits::kOther, "inverse: bool = false", dftRule, dft},
      {"stft", "data setting", traits::kOther, frames, stftRule, stft},
  };
  declare(registry, rows);
}

}  // namespace relayscope
