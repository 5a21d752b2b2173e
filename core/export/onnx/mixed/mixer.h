// Makes models in which some layers have a lower precision, and the rest stay in float32.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/export/onnx/mixed/flow.h"
#include "core/export/onnx/mixed/scales.h"

namespace relayscope::to_onnx {

/// Layers that change their precision together, with the computed float32 tensors that they read and give.
struct Unit {
  Names layers{};
  Names inputs{};
  Names outputs{};
};

/// A layer that cannot be switched.
struct FixedLayer {
  std::string layer;
  std::string reason;
};

/// It converts each weight once, and the files that it makes share them.
class Mixer {
 public:
  Mixer(File source, DType dtype);
  Mixer(const Mixer&) = delete;
  Mixer& operator=(const Mixer&) = delete;
  virtual ~Mixer() = default;

  /// The model with the layers in `keep` in float32.
  virtual File mix(const NameSet& keep) = 0;
  /// The names of the nodes that onnxruntime's converter or quantiser must be told to leave, to make the same model.
  virtual Names excluded(const NameSet& keep) const = 0;

  DType dtype() const { return dtype_; }
  const std::vector<Unit>& units() const { return units_; }
  const std::vector<FixedLayer>& fixedLayers() const { return fixed_; }

 protected:
  /// The nodes join a unit that has one of their layers, if there is one.
  void addUnit(const std::vector<const Node*>& nodes, const Flow& flow);
  void addFixed(const Node& node, std::string_view reason);

  /// The float32 model.
  const File source_;
  const Flow flow_;
  DType dtype_;

 private:
  std::vector<Unit> units_;
  /// Each layer's unit.
  std::unordered_map<std::string, size_t> places_;
  std::vector<FixedLayer> fixed_;
};

/// Takes the weights off the list of inputs. Those on it could not change their dtype, nor be folded by an engine.
File withoutDefaults(File file);

/// Whether to write what onnxruntime computes rightly on any CPU, or the form that accelerators take.
enum class Form : uint8_t { Portable, Native };

/// The least opset that the float32 file must have.
int64_t opsetFor(DType dtype, Form form);

/// To float16 or bfloat16.
std::unique_ptr<Mixer> halfMixer(File source, DType dtype, Form form);

using Ranges = std::unordered_map<std::string, Range>;

/// The float32 tensors of the main graph that something reads, without the constants.
Names computedFloats(const File& file);

/// To QuantizeLinear and DequantizeLinear. `ranges` has the least and the greatest value of each of those tensors.
std::unique_ptr<Mixer> int8Mixer(File source, Ranges ranges, Form form);

/// Puts layers of `source` back into a converted model of the same opset.
std::unique_ptr<Mixer> restoringMixer(File source, File converted);

}  // namespace relayscope::to_onnx
