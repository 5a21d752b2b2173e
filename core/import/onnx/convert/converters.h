// The converters from ONNX's operators to Relay's, one family a file.
#pragma once

#include <span>

#include "core/import/onnx/node.h"
#include "core/ir/composite.h"

namespace relayscope::onnx {

/// A converter of several steps works on 16-bit floats in float32, and rounds only its results.
enum class Precision : uint8_t { Same, Widened };

struct Converter {
  constexpr Converter(std::string_view name, Term (*one)(Node&), Precision precision = Precision::Same)
      : name(name), one(one), precision(precision) {}
  constexpr Converter(std::string_view name, Terms (*several)(Node&), Precision precision = Precision::Same)
      : name(name), several(several), precision(precision) {}
  /// For operators that differ only in the Relay operator that they become.
  constexpr Converter(std::string_view name, Term (*shared)(Node&, const char*), const char* op,
                      Precision precision = Precision::Same)
      : name(name), shared(shared), op(op), precision(precision) {}

  /// With its domain and a dot before it, unless that is ONNX's own.
  std::string_view name;
  Term (*one)(Node&) = nullptr;
  Terms (*several)(Node&) = nullptr;
  Term (*shared)(Node&, const char*) = nullptr;
  const char* op = nullptr;
  Precision precision;
};

inline constexpr Precision kWidened = Precision::Widened;

using Converters = std::span<const Converter>;

Converters activationConverters();
Converters attentionConverters();
Converters controlConverters();
Converters convolutionConverters();
Converters creationConverters();
Converters einsumConverters();
Converters groupedAttentionConverters();
Converters indexingConverters();
Converters lossConverters();
Converters mathConverters();
Converters microsoftAttentionConverters();
Converters mlConverters();
Converters normalizationConverters();
Converters packedWeightConverters();
Converters poolingConverters();
Converters productConverters();
Converters quantizationConverters();
Converters recurrentConverters();
Converters reductionConverters();
Converters sequenceConverters();
Converters shapeConverters();
Converters signalConverters();
Converters visionConverters();

/// A term for each output that the node names. Throws a Refusal if it cannot be converted.
Terms runConverter(const NodeProto& proto, const Terms& inputs, const BoundAttributes& attributes, int64_t opset,
                   Scope& scope);

// What one family lends to others.

/// Refuses what onnxruntime saved for one kind of machine, and says how to save a portable model.
[[noreturn]] void refuseMachineSpecific();
/// A 16-bit float as float32, for a converter whose results differ in dtype. Anything else stays as it is.
Term widened(Term term);
/// The attribute `channels` or `units`, which is None for an extent that is open or 0.
Attribute countAttribute(int64_t count);
/// Says that the nodes between the inputs, of which some may be absent, and the results are one computation.
void markComposite(Composite::Kind kind, const Terms& inputs, const Terms& results, Settings settings);
/// NumPy's matmul.
Term matMul(Term left, Term right);
/// The same with `right` given transposed, as matrices.
Term matMulTransposed(Term left, Term right);
/// The int32 product of two factors less their int32 zero points, which may differ by row and by column.
Term integerProduct(Term left, Term right, Term leftZero, Term rightZero);
/// An input as a float32 scale, and as an int32 zero point, which is 0 if omitted. One element becomes a scalar.
Term scaleAt(Node& node, size_t index);
Term zeroPointAt(Node& node, size_t index);
/// How many blocks cover an extent, which may be open.
int64_t blocksIn(int64_t extent, int64_t block);
/// Parameters of the blocks along `axis` of `data`, each repeated for the elements of its block.
Term repeatBlocks(Term parameter, Term data, int64_t axis, int64_t block);
/// The bytes, scale and zero point of DynamicQuantizeLinear.
Terms dynamicQuantize(Term data);
/// An activation that a node of com.microsoft names in its attributes, applied to its result.
Term fusedActivation(Node& node, Term input, const std::vector<double>& parameters);
/// Over the last axis, with an optional shift.
Term layerNorm(Term input, Term scale, Term shift, double epsilon);
/// Conv without its bias. With zero points, on integers and giving int32.
Term convolve(Node& node, Term data, Term weights, Term dataZero = {}, Term weightsZero = {});
Term averagePool(Node& node, Term data);
Term globalAveragePool(Term data);
/// float32 values that depend on the node's seed, and on the iteration in a loop.
Term randomValues(Node& node, const char* op, Term shape);

}  // namespace relayscope::onnx
