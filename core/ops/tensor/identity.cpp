// Operators that keep their operand's values: casts, annotations, copies and dropout.
#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

struct Identity {
  const char* name;
  const char* attributes = "";
  Fusion fusion = Fusion::Opaque;
};

constexpr Identity kIdentities[] = {
    {"annotation.bitpack_end"},
    {"annotation.bitpack_start"},
    {"annotation.cast_hint", "dtype: dtype"},
    {"annotation.checkpoint"},
    {"annotation.compiler_begin", "compiler: string"},
    {"annotation.compiler_end", "compiler: string"},
    {"annotation.stop_fusion"},
    {"copy", "", Fusion::Elementwise},
    {"debug", "debug_func: any"},
    {"device_copy", "src_virtual_device: any; dst_virtual_device: any"},
    {"on_device", "virtual_device: any = None; constrain_result: bool = false; constrain_body: bool = true"},
};

Type anyType(const Call& call) { return call.type(0); }
Value sameValue(const Call& call) { return call.value(0); }

Type castRule(const Call& call) {
  return Type::tensor(call.dtypeAttribute("dtype"), call.shape(0), call.type(0).labels());
}
Type castLikeRule(const Call& call) { return Type::tensor(call.dtype(1), call.shape(0)); }
Value cast(const Call& call) { return castTensor(call.tensor(0), call.result().dtype()); }

Type reinterpretRule(const Call& call) {
  const DType from = call.dtype(0);
  const DType to = call.dtypeAttribute("dtype");
  require(bytesPerElement(from) == bytesPerElement(to) && (from == DType::Bool) == (to == DType::Bool),
          "the dtypes must have the same number of bits, but are ", from, " and ", to);
  return castRule(call);
}

Value reinterpret(const Call& call) { return call.tensor(0).reinterpreted(call.result().dtype()); }

Type dropoutRule(const Call& call) { return Type::tuple({sameAsFirst(call), call.type(0)}); }

/// Inference drops nothing, so the mask is all ones. Programs seldom read it, and as a view it costs nothing.
Value dropout(const Call& call) {
  return Value::tuple(std::vector{call.tensor(0), broadcastView(scalarOf(call.dtype(0), 1.0), call.shape(0))});
}

}  // namespace

void addIdentityOperators(Registry& registry) {
  for (const Identity& op : kIdentities) {
    declare(registry, {op.name, "data", traits::kIdentity.with(op.fusion), op.attributes, anyType, sameValue});
  }
  const Declaration rows[] = {
      {"cast", "data", traits::kCast, "dtype: dtype", castRule, cast},
      {"cast_like", "data like", traits::kCast, "", castLikeRule, cast},
      {"reinterpret", "data", traits::elementwise(Family::Identity, Computation::Other).with(Reads::Views),
       "dtype: dtype", reinterpretRule, reinterpret},
      {"nn.dropout", "data", traits::kIdentity, "rate: float = 0.5", dropoutRule, dropout},
  };
  declare(registry, rows);
}

}  // namespace relayscope
