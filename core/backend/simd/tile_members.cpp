#include "core/backend/simd/tile_members.h"

#include <algorithm>

#include "core/backend/simd/requests.h"
#include "core/backend/simd/tile_conversions.h"
#include "core/backend/simd/tile_functions.h"

namespace relayscope::simd {
namespace {

constexpr TileMember kMembers[] = {
    {"add", TileForm::Add, tiles::add},
    {"nn.bias_add", TileForm::Add, tiles::add},
    {"multiply", TileForm::Exact, tiles::multiply},
    {"subtract", TileForm::Exact, tiles::subtract},
    {"divide", TileForm::Exact, tiles::divide},
    {"sqrt", TileForm::Exact, tiles::squareRoot},
    {"cast", TileForm::Cast, nullptr},
    {"cast_like", TileForm::Cast, nullptr},
    {"onnx.quantize", TileForm::Quantize, tiles::quantizeAsOnnx},
    {"qnn.quantize", TileForm::Quantize, tiles::quantizeAsTvm},
    {"qnn.dequantize", TileForm::Dequantize, tiles::dequantize},
    {"nn.relu", TileForm::Clamp, tiles::clamp},
    {"clip", TileForm::Clamp, tiles::clamp},
    {"nn.prelu", TileForm::Leak, tiles::leak},
    {"nn.leaky_relu", TileForm::LeakByConstant, tiles::leakByConstant},
    {"nn.batch_norm", TileForm::BatchNorm, nullptr},
    {"where", TileForm::Select, tiles::select},
    {"maximum", TileForm::Floats, tiles::maximum},
    {"minimum", TileForm::Floats, tiles::minimum},
    {"negative", TileForm::Floats, tiles::negative},
    {"abs", TileForm::Floats, tiles::magnitude},
    {"sign", TileForm::Floats, tiles::sign},
    {"rsqrt", TileForm::Floats, tiles::reciprocalRoot},
    {"floor", TileForm::Floats, tiles::roundDown},
    {"ceil", TileForm::Floats, tiles::roundUpward},
    {"trunc", TileForm::Floats, tiles::roundTowardZero},
    {"round", TileForm::Floats, tiles::roundTiesAway},
    {"onnx.round", TileForm::Floats, tiles::roundTiesToEven},
    {"equal", TileForm::Floats, tiles::equal},
    {"not_equal", TileForm::Floats, tiles::notEqual},
    {"less", TileForm::Floats, tiles::less},
    {"less_equal", TileForm::Floats, tiles::lessOrEqual},
    {"greater", TileForm::Floats, tiles::greater},
    {"greater_equal", TileForm::Floats, tiles::greaterOrEqual},
    {"isnan", TileForm::Floats, tiles::isNan},
    {"sigmoid", TileForm::Floats, tiles::sigmoid},
    {"tanh", TileForm::Floats, tiles::hyperbolicTangent},
    {"erf", TileForm::Floats, tiles::errorFunction},
    {"exp", TileForm::Floats, tiles::exponential},
    {"fast_tanh", TileForm::Floats, tiles::hyperbolicTangent},
    {"fast_erf", TileForm::Floats, tiles::errorFunction},
    {"fast_exp", TileForm::Floats, tiles::exponential},
    {"onnx.expm1", TileForm::Floats, tiles::exponentialMinusOne},
    {"onnx.softplus", TileForm::Floats, tiles::softplus},
    {"log", TileForm::Floats, tiles::naturalLogarithm},
    {"log2", TileForm::Floats, tiles::binaryLogarithm},
    {"log10", TileForm::Floats, tiles::decimalLogarithm},
    {"power", TileForm::Floats, tiles::power},
    {"sin", TileForm::Floats, tiles::sine},
    {"cos", TileForm::Floats, tiles::cosine},
};

bool fitsLanes(const Type& type) { return hasElements(type) && tiles::holds(type.dtype()); }
bool hasFloats(const Type& type) { return isFloat(type.dtype()); }

/// The shape rule has made the other checks.
bool suitsDTypes(TileForm form, std::span<const Type> operands, DType result) {
  const DType first = operands[0].dtype();
  switch (form) {
    case TileForm::Add:
      return isFloat(first) || first == DType::Int32;
    case TileForm::Clamp:
      return first != DType::Bool;
    case TileForm::Select:
      return first == DType::Bool;
    case TileForm::Cast:
      // By way of float32, a large integer would be rounded twice.
      return first != result && !(first == DType::Int32 && result == DType::BFloat16);
    case TileForm::Quantize:
      return isFloat(first) && bytesPerElement(result) == 1;
    case TileForm::Dequantize:
      return true;
    default:
      return std::all_of(operands.begin(), operands.end(), hasFloats);
  }
}

}  // namespace

const TileMember* findTileMember(const ExprNode& call) {
  if (!is(call.op, AxisRule::Elementwise, AxisRule::PerChannel)) return nullptr;
  const auto* found = std::find_if(std::begin(kMembers), std::end(kMembers),
                                   [&](const TileMember& member) { return member.name == call.op->name; });
  return found == std::end(kMembers) ? nullptr : found;
}

bool isElementwise(const ExprNode& call, std::span<const Type> operands, const Type& result) {
  const TileMember* member = findTileMember(call);
  if (member == nullptr) return false;
  const TileForm form = member->form;
  const Type& first = form == TileForm::BatchNorm ? result.parts()[0] : result;
  if (!fitsLanes(first) || !std::all_of(operands.begin(), operands.end(), fitsLanes)) return false;
  // A lone call on a single element is left to the plain kernel, so only those with its bits can be in a group.
  if (elementCount(first.shape()) == 1)
    return (form == TileForm::Exact || form == TileForm::Add) && first.dtype() == DType::Float32;
  // The statistics must come from outside the group, so they cannot have the group's shape.
  if (form == TileForm::BatchNorm && first.shape().size() == 1) return false;
  return suitsDTypes(form, operands, first.dtype());
}

}  // namespace relayscope::simd
