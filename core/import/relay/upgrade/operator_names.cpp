#include "core/import/relay/upgrade/operator_names.h"

#include "core/base/characters.h"
#include "core/base/error.h"
#include "core/base/suggest.h"
#include "core/ops/operators.h"

namespace relayscope::text {
namespace {

/// Operators of some release of TVM whose names lie within a slip of another operator's.
constexpr std::string_view kLookalikes =
    "acos acosh asin asinh atan atanh bitwise_not bitwise_or bitwise_xor cos cosh dyn.nn.upsampling "
    "dyn.nn.upsampling3d fast_erf fast_exp image.resize1d image.resize2d image.resize3d log log2 logical_not "
    "logical_or logical_xor min nn.adaptive_avg_pool1d nn.adaptive_avg_pool2d nn.adaptive_avg_pool3d "
    "nn.adaptive_max_pool1d nn.adaptive_max_pool2d nn.adaptive_max_pool3d nn.avg_pool1d nn.avg_pool2d nn.avg_pool3d "
    "nn.batch_matmul nn.conv1d nn.conv1d_transpose nn.conv2d nn.conv2d_transpose nn.conv3d nn.conv3d_transpose "
    "nn.dense nn.leaky_relu nn.max_pool1d nn.max_pool2d nn.max_pool3d nn.prelu nn.relu nn.softmax nn.upsampling "
    "nn.upsampling3d qnn.avg_pool2d qnn.batch_matmul qnn.conv2d qnn.conv2d_transpose qnn.dense qnn.dequantize "
    "qnn.leaky_relu qnn.quantize qnn.requantize qnn.rsqrt qnn.simulated_dequantize qnn.simulated_quantize qnn.softmax"
    " qnn.sqrt rsqrt sign sin sinh sort sqrt tan tanh";

/// Families that back ends and importers add to freely.
bool isOpenFamily(std::string_view name) {
  return contains(name, "contrib") || name.ends_with("_grad") || hasAnyAt(name, 0, {"onnx.", "vm.", "memory."});
}

/// `qnn.relu` is not a slip for `nn.relu`, but some fork's own operator.
bool differsInFamily(std::string_view name, std::string_view other) {
  return name.starts_with("qnn.") != other.starts_with("qnn.") && contains(name, "nn.") && contains(other, "nn.");
}

}  // namespace

std::vector<std::string> intendedOperators(std::string_view name) {
  std::vector<std::string> intended;
  if (isOpenFamily(name) || isListed(name, kLookalikes)) return intended;
  const std::string_view bare = name.starts_with("relay.") ? name.substr(6) : name;
  for (const std::string& candidate : {concat(bare), concat("nn.", bare), concat("image.", bare),
                                       concat(bare.substr(bare.starts_with("nn.") ? 3 : 0))}) {
    if (operators().find(candidate) != nullptr) return {candidate};
  }
  constexpr size_t kLongName = 8;
  size_t nearest = name.size() < kLongName ? 1 : 2;
  for (const std::string& candidate : operators().names()) {
    const bool comparable = candidate.size() + nearest >= name.size() && name.size() + nearest >= candidate.size();
    if (!comparable || differsInFamily(name, candidate)) continue;
    const size_t distance = editDistance(name, candidate);
    if (distance < nearest) intended.clear();
    nearest = std::min(nearest, distance);
    if (distance == nearest) intended.push_back(candidate);
  }
  return intended;
}

const Operator& operatorNamed(const std::string& name) {
  if (const Operator* op = operators().find(name)) return *op;
  const std::vector<std::string> intended = intendedOperators(name);
  fail(ErrorCode::Operator, "there is no operator ", name,
       intended.empty() ? didYouMean(name, operators().names())
                        : concat("; did you mean ", join(intended, " or "), "?"));
}

}  // namespace relayscope::text
