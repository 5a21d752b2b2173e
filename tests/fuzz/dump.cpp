// Fuzzes the matching of a debug executor's graph: any kernels, wired in any way, that hold our values or others.
// tests/damaged-dumps.test.mjs damages the JSON that such a graph is read from.
#include <fuzzer/FuzzedDataProvider.h>

#include <cmath>

#include "core/base/elements.h"
#include "core/compare/comparison.h"
#include "core/import/load.h"
#include "tests/fuzz/programs.h"

namespace relayscope {
namespace {

constexpr std::string_view kProgram = R"(
def @main(%x: Tensor[(1, 4, 2, 2), float32], %w: Tensor[(4, 4, 1, 1), float32], %p0: Tensor[(4), float32]) {
  %0 = nn.conv2d(%x, %w, channels=4, kernel_size=[1, 1]);
  %1 = nn.bias_add(%0, %p0);
  %2 = multiply(%1, 2f);
  %3 = nn.relu(%2);
  %4 = split(%3, indices_or_sections=2, axis=1);
  %5 = %4.0;
  %6 = %4.1;
  %7 = add(%5, %6);
  %8 = reshape(%7, newshape=[2, 4]);
  %9 = reshape(%7, newshape=[2, 4]);
  %10 = nn.dense(%8, %9);
  %11 = qnn.quantize(%10, 0.1f, 3, out_dtype="int8");
  %12 = clip(%11, a_min=3f, a_max=100f);
  %13 = qnn.dequantize(%12, 0.1f, 3);
  nn.softmax(%13)
})";

std::shared_ptr<Trace> makeTrace() {
  PlanCache plans(loadModel(InputFile(asBytes(kProgram))));
  Run run(plans, {.fill = 1});
  while (!run.advance(1000)) {
  }
  return run.trace();
}

class DumpMaker {
 public:
  DumpMaker(const uint8_t* data, size_t size, Trace& trace) : bytes_(data, size) {
    for (const NodeId id : trace.plan().program().parameters) tensors_.push_back(trace.values[id].tensor());
    for (const NodeId id : trace.readable()) {
      for (const Tensor& tensor : flattenValue(trace.get({id}))) tensors_.push_back(tensor.rowMajor());
    }
  }

  std::vector<compare::DumpNode> make() {
    std::vector<compare::DumpNode> dump;
    for (const char* name : {"x", "w", "p0"}) dump.push_back({name, "", {}, {outputOf(tensors_[dump.size()])}});
    while (bytes_.remaining_bytes() > 0) {
      compare::DumpNode node{.function = function(), .isOutput = below(4) == 0};
      node.name = below(4) == 0 ? dump[below(dump.size())].name : concat(node.function, "_", dump.size());
      for (size_t count = below(4); count > 0; --count) node.inputs.push_back(dump.rbegin()[below(dump.size())].name);
      for (size_t count = 1 + below(5) / 4; count > 0; --count) node.outputs.push_back(outputOf(tensor()));
      dump.push_back(std::move(node));
    }
    return dump;
  }

 private:
  size_t below(size_t end) { return bytes_.ConsumeIntegralInRange<size_t>(0, end - 1); }

  std::string function() {
    constexpr const char* kWords[] = {
        "_nn_conv2d",        "_add",      "_multiply",     "_nn_relu",          "_split",
        "_reshape",          "_nn_dense", "_clip",         "_subtract",         "_nn_softmax",
        "_layout_transform", "_cast",     "_qnn_quantize", "_0123456789abcdef", "_nop"};
    std::string name = "fused";
    for (size_t count = below(5); count > 0; --count) name += bytes_.PickValueInArray(kWords);
    return name != "fused" ? name : bytes_.ConsumeRandomLengthString(below(2) * 24);
  }

  Tensor tensor() {
    const Tensor ours = tensors_[below(tensors_.size())];
    const size_t change = below(10);
    if (change == 0) return castTensor(ours, static_cast<DType>(below(static_cast<size_t>(DType::Float64) + 1)));
    if (change == 1) return ours.reshaped({static_cast<int64_t>(ours.size())});
    if (change == 2) {
      Shape shape(below(6));
      for (int64_t& extent : shape) extent = static_cast<int64_t>(below(5));
      return Tensor::zeros(ours.dtype(), shape);
    }
    if (change > 4) return ours;
    constexpr double kFactors[] = {0, 2, -1, 1.001, 1e300, NAN};
    const double factor = bytes_.PickValueInArray(kFactors);
    std::vector<double> values = elementsOf<double>(ours);
    for (size_t i = change == 3 ? 0 : values.size() - 1; i < values.size(); ++i) values[i] *= factor;
    return tensorOf(ours.dtype(), ours.shape(), values);
  }

  compare::DumpNode::Output outputOf(const Tensor& tensor) {
    const bool isLost = below(8) == 7;
    return {concat("key", keys_++), Type::of(tensor), isLost ? Tensor() : tensor};
  }

  FuzzedDataProvider bytes_;
  std::vector<Tensor> tensors_;
  size_t keys_ = 0;
};

}  // namespace
}  // namespace relayscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace relayscope;
  static const std::shared_ptr<Trace> trace = makeTrace();
  attempt([&] {
    compare::Comparison comparison(trace, {.isolate = size % 2 == 0});
    comparison.against(DumpMaker(data, size, *trace).make());
    while (!comparison.advance()) {
    }
  });
  return 0;
}
