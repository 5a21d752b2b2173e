// Fuzzes one call of any operator. Its shape rule must refuse it or make its kernel safe, and must neither refuse nor
// contradict that when it is told less.
#include "core/ops/operators.h"

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "core/base/elements.h"
#include "core/ir/deduce.h"

namespace relayscope {
namespace {

constexpr int64_t kMostElements = 1 << 12;

class Chooser {
 public:
  Chooser(const uint8_t* data, size_t size) : bytes_(data, size), usual_(anyDType()) {}

  int64_t upTo(int most) { return bytes_.ConsumeIntegralInRange(0, most); }

  Attribute attribute(AttributeType type, size_t listDepth) {
    if (upTo(31) == 31) return {};
    if (listDepth > 0) {
      std::vector<Attribute> items(static_cast<size_t>(upTo(5)));
      for (Attribute& item : items) item = attribute(type, listDepth - 1);
      return Attribute::list(std::move(items));
    }
    if (type == AttributeType::Any) return attribute(AttributeType::Int, static_cast<size_t>(upTo(1)));
    if (type == AttributeType::Float) return Attribute::real(real());
    if (type == AttributeType::DType) return Attribute::string(toString(anyDType()));
    if (type == AttributeType::String) return Attribute::string(word());
    return Attribute::integer(integer());
  }

  Value operand() {
    if (upTo(7) < 7) return tensor();
    std::vector<Tensor> fields(static_cast<size_t>(upTo(3)));
    for (Tensor& field : fields) field = tensor();
    return Value::tuple(fields);
  }

  /// With some extents as `?`.
  Type blurred(const Type& type) {
    std::vector<Type> fields = type.parts();
    for (Type& field : fields) field = blurred(field);
    Shape shape = type.shape();
    for (int64_t& extent : shape) extent = upTo(2) == 0 ? kAnyExtent : extent;
    return type.isTuple() ? Type::tuple(fields) : Type::tensor(type.dtype(), shape);
  }

 private:
  DType anyDType() { return static_cast<DType>(upTo(static_cast<int>(DType::Float64))); }

  std::string word() {
    constexpr const char* kWords[] = {"size", "edge", "reflect", "REFLECT", "wrap",    "fast",         "add",
                                      "mul",  "mean", "min",     "values",  "indices", "xy",           "...i,i...",
                                      "ii",   "NHWC", "NCHW2c",  "HWIO",    "cubic",   "align_corners"};
    return upTo(3) < 3 ? bytes_.PickValueInArray(kWords) : bytes_.ConsumeRandomLengthString(24);
  }

  /// Often a part of the one before, since operands must fit together to reach a kernel.
  Shape extents() {
    const int64_t kind = upTo(3);
    Shape shape = previous_;
    if (kind == 1 && !shape.empty()) shape = {shape[static_cast<size_t>(upTo(static_cast<int>(shape.size()) - 1))]};
    if (kind >= 2) {
      shape.resize(static_cast<size_t>(upTo(kind == 2 ? 2 : 5)));
      for (int64_t& extent : shape) extent = (upTo(8) + 1) % 5;
    }
    return previous_ = shape;
  }

  int64_t integer() {
    constexpr int64_t kUnusual[] = {-1, -2, -3, -4, 255, INT32_MAX, INT32_MIN, int64_t{1} << 32, INT64_MAX, INT64_MIN};
    const int64_t choice = upTo(39);
    return choice < 30 ? choice % 5 : kUnusual[choice - 30];
  }

  double real() {
    constexpr double kUnusual[] = {0.5, -0.75, 1e-30, 1e300, NAN, INFINITY, -INFINITY};
    return upTo(3) < 3 ? static_cast<double>(integer()) : bytes_.PickValueInArray(kUnusual);
  }

  /// Sometimes a view that is not row-major.
  Tensor tensor() {
    const int64_t kind = upTo(3);
    const DType dtype = kind < 2 ? usual_ : kind == 2 ? DType::Int64 : anyDType();
    const Shape shape = extents();
    std::vector<double> values(static_cast<size_t>(elementCount(shape)));
    for (size_t i = 0; i < values.size(); ++i) values[i] = i < 10 ? real() : values[i - 10];
    const Tensor made = tensorOf(dtype, shape, values);
    return shape.size() == 2 && upTo(1) == 1 ? made.transposed({1, 0}) : made;
  }

  FuzzedDataProvider bytes_;
  DType usual_;
  Shape previous_{2, 3};
};

[[noreturn]] void report(const ExprNode& call, const std::vector<Type>& types, const std::string& fault) {
  std::string attributes;
  for (const auto& [name, value] : call.attributes) attributes += concat(", ", name, "=", value);
  std::fputs(concat(call.symbol, Type::tuple(types), attributes, ": ", fault, "\n").c_str(), stderr);
  std::abort();
}

bool isSmall(const Type& type) {
  return elementCount(type.shape()) <= kMostElements && std::all_of(type.parts().begin(), type.parts().end(), isSmall);
}

void checkLoadTime(const ExprNode& call, const std::vector<Type>& types, const Type& result) {
  try {
    const Type early = call.op->type(Call(*call.op, call.attributes, types, std::vector<Value>(types.size())));
    if (!typesAgree(early, result)) report(call, types, concat("gave ", early, " at load, but then ", result));
  } catch (const Error& error) {
    report(call, types, "refused at load what then ran: " + error.message);
  }
}

Attributes attributesFor(const Operator& op, Chooser& choose) {
  Attributes attributes;
  for (const AttributeSpec& spec : op.specs()) {
    if (spec.required || choose.upTo(1) == 1)
      attributes.emplace_back(spec.name, choose.attribute(spec.type, spec.listDepth));
  }
  return attributes;
}

void fuzzCall(Chooser& choose) {
  static const std::vector<std::string> names = operators().names();
  const Operator& op = *operators().find(names[static_cast<size_t>(choose.upTo(static_cast<int>(names.size()) - 1))]);
  std::vector<Value> values(op.operands.size() -
                            static_cast<size_t>(choose.upTo(static_cast<int>(op.operands.optional()))));
  const Expr call = makeCall(op, std::vector(values.size(), makeVar("x")), attributesFor(op, choose));
  std::vector<Type> types;
  for (Value& value : values) types.push_back((value = choose.operand()).type());
  const Type type = op.type(Call(op, call->attributes, types, values));
  if (op.name == "onnx.fail") return;  // It never has a result.
  if (!type.isTensorial()) report(*call, types, "gave no type though all was known");
  if (!isSmall(type)) return;
  const Value result = runPlainKernel(*call, types, values, type).rowMajor();
  for (Type& given : types) given = choose.blurred(given);
  checkLoadTime(*call, types, result.type());
}

}  // namespace
}  // namespace relayscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  relayscope::Chooser choose(data, size);
  try {
    relayscope::fuzzCall(choose);
  } catch (const relayscope::Error& error) {
    if (error.code == relayscope::ErrorCode::Internal) throw;
  }
  return 0;
}
