// Pools, on Relay's operators wherever their windows are ONNX's.
#include <algorithm>

#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/convert/geometry.h"

namespace relayscope::onnx {
namespace {

class Pool {
 public:
  Pool(Node& node, Term data) : data_(data), window_(node, kernelSizes(node)), ceilMode_(node.flag("ceil_mode")) {
    expectShape(data, Shape(window_.rank() + 2, kAnyExtent), "for this kernel_shape, the input");
    ceilMode_ = ceilMode_ && !window_.isSame();
    window_.resolveSame(data);
  }

  /// Relay keeps a last window that starts in the padding, and has neither `auto_pad` nor more than three axes.
  bool suitsRelay() const {
    for (size_t axis = 0; axis < window_.rank(); ++axis) {
      const int64_t reach = window_.pads[axis + window_.rank()] + window_.strides[axis];
      if (ceilMode_ && reach > window_.span(axis)) return false;
    }
    return window_.rank() <= 3 && !window_.isSame();
  }

  /// Whether the window may be larger than the padded input, where Relay can give one result fewer.
  bool mayOverhang() const {
    for (size_t axis = 0; axis < window_.rank() && !ceilMode_; ++axis) {
      const int64_t extent = data_.isTyped() ? data_.extent(static_cast<int64_t>(axis) + 2) : kAnyExtent;
      const int64_t least = std::max<int64_t>(extent, 1) + window_.pads[axis] + window_.pads[axis + window_.rank()];
      if (window_.strides[axis] > 1 && least < window_.span(axis)) return true;
    }
    return false;
  }

  Term inRelay(std::string_view kind, Settings more = {}) const {
    return make(concat("nn.", kind, "_pool", window_.rank(), 'd'), attributesOf(more));
  }

  Term inOnnx(const std::string& op, Settings more = {}) const {
    Attributes attributes = attributesOf(more);
    attributes.emplace_back("auto_pad", Attribute::string(window_.autoPad));
    return make(op, attributes);
  }

 private:
  Term make(const std::string& op, const Attributes& more) const {
    Attributes attributes = attributesOf({{"pool_size", window_.sizes},
                                          {"strides", window_.strides},
                                          {"dilation", window_.dilations},
                                          {"padding", window_.pads},
                                          {"ceil_mode", ceilMode_}});
    attributes.insert(attributes.end(), more.begin(), more.end());
    return data_.builder().call(op, {data_}, attributes);
  }

  Term data_;
  Geometry window_;
  bool ceilMode_;
};

/// Relay's maximum starts from the lowest finite value, which is right only if no element is below that.
bool mayHoldMinusInfinity(Term data) {
  if (data.isTyped() && !isFloat(data.dtype())) return false;
  const ExprNode& maker = *data.expr();
  const bool isMaxPool =
      is(maker.op, Computation::Maximum) && is(maker.op, CostRule::PerWindow) && is(maker.op, Dialect::Relay);
  return maker.kind != ExprKind::Call || (maker.symbol != "nn.relu" && !isMaxPool);
}

Terms maxPool(Node& node) {
  const Pool pool(node, node.input(0));
  const bool columnMajor = node.flag("storage_order");
  if (!pool.suitsRelay() || node.wants(1))
    return fields(pool.inOnnx("onnx.max_pool", {{"column_major", columnMajor}}), 2);
  const bool differs = pool.mayOverhang() || mayHoldMinusInfinity(node.input(0));
  return {differs ? pool.inOnnx("onnx.max_pool_values") : pool.inRelay("max")};
}

Ints spatialAxes(Term data) { return axesFrom(2, data.rank()); }

Term globalMaxPool(Node& node) {
  const Term data = node.input(0);
  if (data.rank() <= 2) return data;
  return call("onnx.reduce_max", {data}, {{"axis", spatialAxes(data)}, {"keepdims", true}});
}

Term globalNormPool(Node& node) {
  const auto power = static_cast<double>(node.extent("p", 1, 2));
  const Term powers = withNumber("power", call("abs", {node.input(0)}), power);
  return withNumber("power", reduce("sum", powers, spatialAxes(powers), true), 1 / power);
}

/// The shape of the least input from which a pool would give `pooled`.
Term unpooledShape(Term pooled, const Geometry& window) {
  Builder& build = pooled.builder();
  if (window.isSame()) refuse("it has the attribute auto_pad");
  Ints margins;
  for (size_t i = 0; i < window.rank(); ++i)
    margins.push_back(window.span(i) - window.pads[i] - window.pads[i + window.rank()]);
  const Term image = (extentsOf(pooled, 2) - 1) * build.integers(window.strides) + build.integers(margins);
  return listOf({extentsOf(pooled, 0, 2), image});
}

/// The indices count in the whole result, whether its shape is stated or implied.
Term maxUnpool(Node& node) {
  const Term data = node.input(0);
  const Geometry window(node, kernelSizes(node));
  if (data.isTyped()) expectShape(node.input(1), data.shape(), "the indices");
  const Term shape = node.optional(2) ? node.input(2) : unpooledShape(data, window);
  const Term flat = expand(scalarLike(data, 0), reduce("prod", shape, {0}, true));
  return reshapeTo(call("scatter_elements", {flat, reshape(node.input(1), {-1}), reshape(data, {-1})}), shape);
}

constexpr Converter kConverters[] = {
    {"AveragePool", [](Node& node) { return averagePool(node, node.input(0)); }, kWidened},
    {"GlobalAveragePool", [](Node& node) { return globalAveragePool(node.input(0)); }, kWidened},
    {"GlobalLpPool", globalNormPool, kWidened},
    {"GlobalMaxPool", globalMaxPool},
    {"LpPool",
     [](Node& node) { return Pool(node, node.input(0)).inOnnx("onnx.lp_pool", {{"p", node.integer("p", 2)}}); }},
    {"MaxPool", maxPool},
    {"MaxUnpool", maxUnpool},
};

}  // namespace

Term averagePool(Node& node, Term data) {
  const Pool pool(node, data);
  const bool withPadding = node.flag("count_include_pad");
  // onnxruntime counts the whole of a window that hangs over the padding: one that is too large, before opset 19, and
  // any in its quantised pool.
  const bool quantised = node.opType() == "QLinearAveragePool";
  const bool countsOverhang =
      withPadding && ((pool.mayOverhang() && node.opset() < 19) || (quantised && node.flag("ceil_mode")));
  if (pool.suitsRelay() && !pool.mayOverhang() && !countsOverhang)
    return pool.inRelay("avg", {{"count_include_pad", withPadding}});
  return pool.inOnnx("onnx.avg_pool", {{"count_include_pad", withPadding}, {"count_overhang", countsOverhang}});
}

Term globalAveragePool(Term data) {
  return data.rank() == 4 ? call("nn.global_avg_pool2d", {data}) : reduce("mean", data, spatialAxes(data), true);
}

Converters poolingConverters() { return kConverters; }

}  // namespace relayscope::onnx
