// Recurrences, the steps of attention over a cache, and Fourier transforms.
#include <cmath>

#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/rule.h"
#include "core/export/onnx/translate/words.h"

namespace relayscope::to_onnx {
namespace {

/// ONNX lists a parameter only for the activations that take one.
void addActivations(const Site& c, Node& node) {
  const auto& activations = c.attribute("activations").items;
  const auto addParameters = [&](const char* from, const char* to, const char* takers) {
    std::vector<double> given = c.reals(from);
    given.resize(activations.size());
    std::vector<double> values;
    for (size_t i = 0; i < given.size(); ++i) {
      if (hasWord(takers, activations[i].text)) values.push_back(given[i]);
    }
    if (!values.empty()) node.attributes.push_back(Attribute::reals(to, values));
  };
  addParameters("alphas", "activation_alpha", "Affine ScaledTanh HardSigmoid LeakyRelu ThresholdedRelu Elu");
  addParameters("betas", "activation_beta", "Affine ScaledTanh HardSigmoid");
  node.attributes.push_back(Attribute::texts("activations", {}));
  for (const auto& activation : activations) node.attributes.back().strings.push_back(activation.text);
}

/// The inputs come already multiplied by their weights, so the node's own are an identity.
Wire recurrence(const Site& c) {
  if (c.has("quantize_hidden") && c.flag("quantize_hidden")) refuse("with a quantised state");
  const int64_t hidden = c.shape(1)[1];
  if (hidden == kAnyExtent) refuse("with an open number of units");
  const DType dtype = c.dtype(0) == DType::BFloat16 ? DType::Float32 : c.dtype(0);
  const auto oneWay = [&](Wire x) { return x ? unsqueeze(cast(x, dtype), 0) : x; };
  const Wire x = cast(c[0], dtype);
  const Wire gates = positions(extent(c[1], 0));
  const Wire bias = c[2] ? oneWay(concatenate({expandLike(scalarLike(c[2], 0), c[2]), c[2]}, 0)) : Wire();
  const Shape state = {1, x.shape()[1], hidden};
  constexpr const char* kNames[] = {"RNN", "GRU", "LSTM"};
  // An infinity would meet the identity's zeros.
  const Wire steps = node(kNames[c.variant],
                          {saturate(x, dtype), oneWay(equal(unsqueeze(gates, 1), gates)), oneWay(c[1]), bias,
                           c[3] ? cast(c[3], DType::Int32) : Wire(), oneWay(c[4]), oneWay(c[5]), oneWay(c[6])},
                          joinShapes({x.shape()[0]}, state));
  steps.with("hidden_size", hidden).withText("direction", c.flag("reverse") ? "reverse" : "forward");
  if (c.has("clip")) steps.withReal("clip", c.real("clip"));
  const char* variant = c.variant == 1 ? "linear_before_reset" : "input_forget";
  steps.withAny(variant, c.variant > 0 && c.flag(variant));
  addActivations(c, steps->maker->node);
  Wires results = {squeeze(steps, {1})};
  while (results.size() < c.result().parts().size()) results.push_back(squeeze(nextOutput(steps, state, dtype), {0}));
  return c.sketch.tuple(results);
}

Wire paddedPositions(const Site& c) {
  return minimum(toInt64(c[1]) + toInt64(c[0]), alongAxis(maximum(toInt64(c[2]), 0), 0, 4));
}

Wire crossPositions(const Site& c) {
  const Wire places = toInt64(c[0]) + toInt64(asScalar(c[1]));
  const Wire isLast = equal(positionsAlong(places, 0), extent(places, 0) - 1);
  return where(isLast, maximum(places, toInt64(asScalar(c[2])) - 1), places);
}

Wire updateCache(const Site& c) {
  const Wire updated = c.give("ScatterElements", {c[0], toInt64(c[1]), c[2]}).with("axis", 2);
  if (c.shape(2)[2] > 0) return updated;
  // With no new positions, the past is kept up to each sequence's last.
  const Wire places = positionsAlong(c[0], 2);
  const Wire past = gather(padAxis(c[3], 2, 0, 1), 2, minimum(flatten(places), extent(c[3], 2)));
  const Wire isKept = equal(extent(c[2], 2), 0) & ~(places > alongAxis(toInt64(c[4]), 0, 4));
  return where(isKept, past, updated);
}

Wire maskBounds(const Site& c) {
  const Wire batch = slice(asList(c[1]), 0, 1, 2);
  const Wire rows = toInt64(equal(extent(c[0], 0), batch * 2)) + 1;
  return reshape(slice(c[0], 0, list(batch, 0), rows * batch), Wires{rows, batch});
}

/// Along the axis before the last, which holds real parts alone or pairs. DFT wants an axis before that too.
Wire transform(Wire signal, bool inverse, bool onesided = false, Wire length = {}) {
  const Wire x = unsqueeze(signal, 0);
  const size_t axis = x.rank() - 2;
  Shape shape = withExtent(x.shape(), axis + 1, 2);
  if (onesided || length) shape[axis] = kAnyExtent;
  return squeeze(
      node("DFT", {x, length}, shape).withAny("inverse", inverse).withAny("onesided", onesided).with("axis", axis),
      {0});
}

Wire fourier(const Site& c) {
  const size_t rank = c.rank(0);
  const Wire spectrum = transform(concatenate({unsqueeze(c[0], rank), unsqueeze(c[1], rank)}, rank), c.flag("inverse"));
  return c.sketch.tuple(
      {gather(spectrum, rank, asScalar(list(c[0], 0))), gather(spectrum, rank, asScalar(list(c[0], 1)))});
}

Wire onnxFourier(const Site& c) {
  if (c.flag("inverse") && c.flag("onesided")) refuse("from half a spectrum");
  const size_t axis = normalizeAxis(knownIntegers(c[1])[0], c.rank(0));
  const size_t place = c.rank(0) - 2;
  const Wire length = c[2] ? toInt64(asScalar(c[2])) : Wire();
  return moveAxis(transform(moveAxis(c[0], axis, place), c.flag("inverse"), c.flag("onesided"), length), place, axis);
}

/// As in TVM, the window sets the length of the transform, so the frequencies past that come round again.
Wire shortTimeFourier(const Site& c) {
  const size_t time = c.rank(0) - 1;
  const int64_t size = c.integer("win_length");
  const Wire frames = slice(windowsAlong(c[0], time, c.integer("n_fft"), c.integer("hop_length")), time + 1, 0, size);
  const Wire spectra = transform(unsqueeze(frames * cast(slice(c[1], 0, 0, size), c.dtype(0)), time + 2), false);
  const Wire frequencies = floorMod(positions(list(frames, c.resultShape()[time])), list(frames, size));
  return moveAxis(gather(spectra, time + 1, frequencies), time + 1, time) /
         (c.flag("normalized") ? std::sqrt(c.integer("n_fft")) : 1);
}

constexpr Rule kRules[] = {
    {"onnx.rnn onnx.gru onnx.lstm", recurrence},
    {"onnx.padded_positions", paddedPositions},
    {"onnx.cross_positions", crossPositions},
    {"onnx.update_cache", updateCache},
    {"onnx.head_angles", [](const Site& c) { return unsqueeze(slice(c[0], 1, list(c[0], 0), extent(c[1], 2)), 1); }},
    {"onnx.mask_bounds", maskBounds},
    {"dft", fourier},
    {"onnx.dft", onnxFourier},
    {"stft", shortTimeFourier},
};

}  // namespace

Rules sequenceRules() { return kRules; }

}  // namespace relayscope::to_onnx
