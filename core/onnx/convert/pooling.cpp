// Pools, on Relay's operators wherever their windows are ONNX's.
#include "core/onnx/convert/converters.h"
#include "core/onnx/convert/geometry.h"

namespace relayscope::onnx {
namespace {

class Pool {
 public:
  Pool(Node& node, Term data) : data_(data), window_(node, kernelSizes(node)), ceilMode_(node.flag("ceil_mode")) {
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

  Term inRelay(std::string_view kind, Settings more = {}) const {
    return make(concat("nn.", kind, "_pool", window_.rank(), 'd'), attributesOf(more));
  }

  Term inOnnx(std::string_view kind, Settings more) const {
    Attributes attributes = attributesOf(more);
    attributes.emplace_back("auto_pad", Attribute::string(window_.autoPad));
    return make(concat("onnx.", kind, "_pool"), attributes);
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

Terms maxPool(Node& node) {
  const Pool pool(node, node.input(0));
  const bool columnMajor = node.flag("storage_order");
  if (pool.suitsRelay() && !node.wants(1)) return {pool.inRelay("max")};
  return fields(pool.inOnnx("max", {{"column_major", columnMajor}}), 2);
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

/// The indices count in the shape that the window implies, which is then padded to any stated one.
Term maxUnpool(Node& node) {
  Builder& build = node.build();
  const Term data = node.input(0);
  const Geometry window(node, kernelSizes(node));
  Ints margins;
  for (size_t i = 0; i < window.rank(); ++i)
    margins.push_back(window.span(i) - window.pads[i] - window.pads[i + window.rank()]);
  const Term image = (extentsOf(data, 2) - 1) * build.integers(window.strides) + build.integers(margins);
  const Term shape = listOf({extentsOf(data, 0, 2), image});
  const Term flat = expand(scalarLike(data, 0), reduce("prod", shape, {0}, true));
  const Term result =
      reshapeTo(call("scatter_elements", {flat, reshape(node.input(1), {-1}), reshape(data, {-1})}), shape);
  if (!node.optional(2)) return result;
  return call("onnx.pad", {result, listOf({shape * 0, node.input(2) - shape}), scalarLike(data, 0)});
}

constexpr Converter kConverters[] = {
    {"AveragePool", [](Node& node) { return averagePool(node, node.input(0)); }, kWidened},
    {"GlobalAveragePool", [](Node& node) { return globalAveragePool(node.input(0)); }, kWidened},
    {"GlobalLpPool", globalNormPool, kWidened},
    {"GlobalMaxPool", globalMaxPool},
    {"LpPool", [](Node& node) { return Pool(node, node.input(0)).inOnnx("lp", {{"p", node.integer("p", 2)}}); }},
    {"MaxPool", maxPool},
    {"MaxUnpool", maxUnpool},
};

}  // namespace

Term averagePool(Node& node, Term data) {
  const Pool pool(node, data);
  const bool withPadding = node.flag("count_include_pad");
  if (pool.suitsRelay()) return pool.inRelay("avg", {{"count_include_pad", withPadding}});
  return pool.inOnnx("avg", {{"count_include_pad", withPadding}});
}

Term globalAveragePool(Term data) {
  return data.rank() == 4 ? call("nn.global_avg_pool2d", {data}) : reduce("mean", data, spatialAxes(data), true);
}

Converters poolingConverters() { return kConverters; }

}  // namespace relayscope::onnx
