#include "core/export/onnx/translate/rule.h"
namespace relayscope::to_onnx {
namespace {
constexpr Rule kRules[] = {
    {"add", [](const Site& c) { return c[0] + c[1]; }},
    {"multiply", [](const Site& c) { return c[0] * c[1]; }},
    {"nn.relu", [](const Site& c) { return apply("Relu", c[0]); }},
};
}  // namespace
Rules elementwiseRules() { return kRules; }
}  // namespace relayscope::to_onnx
