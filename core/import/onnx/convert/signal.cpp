// Fourier transforms, windows and the mel filter bank.
#include <cmath>
#include <numbers>

#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

Term realAt(Node& node, size_t index) { return cast(asScalar(node.input(index)), DType::Float64); }

Term fourier(Node& node) {
  Term axis = node.opset() < 20 ? node.build().integer(node.integer("axis", 1)) : node.optional(2);
  if (!axis) axis = node.build().integer(-2);
  return call("onnx.dft", {node.input(0), axis, node.optional(1)},
              {{"inverse", node.flag("inverse")}, {"onesided", node.flag("onesided")}});
}

Term shortTimeFourier(Node& node) {
  const Term signal = node.input(0).rank() == 2 ? unsqueeze(node.input(0), 2) : node.input(0);
  const Term step = cast(asScalar(node.input(1)), DType::Int64);
  const Term window = node.optional(2);
  const Term length = node.optional(3) ? cast(asScalar(node.input(3)), DType::Int64)
                                       : extentOf(window ? window : signal, window ? 0 : 1);
  expectShape(window, {length.knownInteger().value_or(kAnyExtent)}, "the window");
  const Term starts = call("onnx.range", {node.build().integer(0), extentOf(signal, 1) - length + 1, step});
  const Term frames = gather(signal, unsqueeze(starts, 1) + countTo(length), 1);
  return call("onnx.dft", {window ? frames * unsqueeze(window, 1) : frames, node.build().integer(2)},
              {{"onesided", node.flag("onesided", true)}});
}

/// a - b cos(t) + c cos(2t) over one turn.
Term cosineWindow(Node& node, double a, double b, double c = 0) {
  const Term size = realAt(node, 0);
  const Term angles = countTo(size) * (2 * std::numbers::pi) / (node.flag("periodic", true) ? size : size - 1);
  const Term values = a - call("cos", {angles}) * b;
  return cast(c == 0 ? values : values + call("cos", {angles * 2}) * c, node.dtype("output_datatype", DType::Float32));
}

Term hammingWindow(Node& node) {
  if (node.opset() < 29) return cosineWindow(node, 25.0 / 46, 21.0 / 46);
  return cosineWindow(node, node.real("alpha", 0.54F), node.real("beta", 0.46F));
}

/// Triangles between bins that are evenly spaced on the mel scale.
Term melWeights(Node& node) {
  const auto pitchAt = [&](size_t index) { return call("onnx.log1p", {realAt(node, index) / 700}); };
  const Term points = realAt(node, 0) + 2;
  const Term length = realAt(node, 1);
  const Term lowest = pitchAt(3);
  const Term hertz = call("onnx.expm1", {countTo(points) * ((pitchAt(4) - lowest) / points) + lowest}) * 700;
  const Term edges = call("floor", {(length + 1) * hertz / realAt(node, 2)});
  const Term bins = unsqueeze(countTo(call("floor", {length / 2}) + 1), 1);
  const Term peaks = slice(edges, 0, 1, -1);
  const Term feet = where(call("less", {bins, peaks}), slice(edges, 0, 0, -2), slice(edges, 0, 2, kToEnd));
  const Term slopes = call("nn.relu", {1.0 - call("abs", {(bins - peaks) / (feet - peaks)})});
  return cast(where(call("equal", {bins, peaks}), scalarLike(slopes, 1), slopes),
              node.dtype("output_datatype", DType::Float32));
}

constexpr Converter kConverters[] = {
    {"BlackmanWindow", [](Node& node) { return cosineWindow(node, 0.42, 0.5, 0.08); }},
    {"DFT", fourier},
    {"HammingWindow", hammingWindow},
    {"HannWindow", [](Node& node) { return cosineWindow(node, 0.5, 0.5); }},
    {"MelWeightMatrix", melWeights},
    {"STFT", shortTimeFourier, kWidened},
};

}  // namespace

Converters signalConverters() { return kConverters; }

}  // namespace relayscope::onnx
