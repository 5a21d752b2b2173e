#include "core/import/relay/upgrade/calls.h"

#include "core/import/relay/upgrade/operator_names.h"
#include "core/import/relay/upgrade/upgrades.h"
#include "core/ops/operators.h"

namespace relayscope::text {
namespace {

/// Their last two operands have one dtype.
constexpr std::string_view kSameDType =
    "add subtract multiply divide floor_divide trunc_divide mod floor_mod trunc_mod power maximum minimum equal "
    "not_equal less less_equal greater greater_equal left_shift right_shift bitwise_and bitwise_or bitwise_xor where";

/// Looking for a slip is slow, and text with this many unknown operators has other troubles.
constexpr size_t kMostSpellingChecks = 256;

bool lacksAttributes(const WrittenCall& call, const Operator& op) {
  if (call.packed) return !op.specs().empty();
  return std::any_of(call.attributes.begin(), call.attributes.end(), [&](const auto& entry) {
    const AttributeSpec* spec = op.findSpec(entry.first);
    return spec != nullptr && isUnresolved(entry.second) && (spec->type != AttributeType::Any || op.name == "split");
  });
}

/// In 0.6 the result was the indices alone, without their count.
bool givesBareIndices(const WrittenCall& call) {
  const Attribute* indices = call.find("return_indices");
  return call.name == "vision.non_max_suppression" && call.arguments.size() == 2 && (!indices || indices->whole != 0);
}

/// In 0.19 the positions take the integer type of the input's first extent, which only the stated type still shows.
bool givesWidePositions(const WrittenCall& call) {
  return (call.name == "argmax" || call.name == "argmin") && call.stated.isTensor() &&
         call.stated.dtype() == DType::Int64;
}

}  // namespace

void CallBuilder::noteBareNumber(const Expr& constant, const Number& number) {
  bareNumbers_.emplace(constant, number);
  evidence_.era.bareFloats |= !number.whole;
}

void CallBuilder::checkSpelling(const WrittenCall& call) {
  if (unsupported_.size() == kMostSpellingChecks || !unsupported_.insert(call.name).second) return;
  const std::vector<std::string> intended = intendedOperators(call.name);
  if (intended.empty()) return;
  failAt(call.place, ErrorCode::Operator, "there is no operator ", call.name, "; did you mean ", join(intended, " or "),
         "?");
}

void CallBuilder::typeBareNumber(WrittenCall& call, size_t operand, size_t other) {
  const Expr literal = call.arguments[operand];
  const auto bare = bareNumbers_.find(literal);
  if (bare == bareNumbers_.end() || !literal->origin.names.empty()) return;
  const Type beside = evidence_.typeOf(call.arguments[other]);
  Era& era = evidence_.era;
  era.guessed |= !beside.isTensor() && !era.bareFloats;
  if (!beside.isTensor() && !era.bareFloats) return;
  const DType dtype = beside.isTensor() ? beside.dtype() : DType::Float32;
  if (dtype == literal->value.dtype() || dtype == DType::Bool) return;
  const std::optional<Tensor> value = scalarFrom(bare->second, dtype);
  if (!value) return;
  if (!beside.isTensor()) evidence_.warn(call.place, "a number without a suffix is taken to be a float32");
  call.arguments[operand] = makeConstant(*value);
  call.arguments[operand]->origin = literal->origin;
}

Expr CallBuilder::build(WrittenCall call) {
  const Operator* op = operators().find(modernName(call.name));
  if (op == nullptr) {
    checkSpelling(call);
    return unsupportedCall(std::move(call));
  }
  if (std::optional<Attributes> unpacked = call.packed ? metadata_.attributes(*call.packed, *op) : std::nullopt) {
    call.attributes.insert(call.attributes.end(), unpacked->begin(), unpacked->end());
    call.packed.reset();
  }
  const bool bareIndices = givesBareIndices(call);
  recoverAttributes(call);
  upgradeSpellings(call, evidence_);
  upgradeOperands(call, evidence_);
  (evidence_.era.keepsGuesses ? guessMeanings : upgradeMeanings)(call, evidence_);
  op = operators().find(call.name);
  if (op == nullptr) return unsupportedCall(std::move(call));
  if (lacksAttributes(call, *op)) {
    const std::string reason =
        linePrefix(call.place) + "its attributes are in the metadata; print it with astext(True)";
    return unsupportedCall(std::move(call), reason);
  }
  if (const size_t count = call.arguments.size();
      count >= 2 && !bareNumbers_.empty() && isListed(call.name, kSameDType)) {
    typeBareNumber(call, count - 1, count - 2);
    typeBareNumber(call, count - 2, count - 1);
  }
  if (call.unsettled) op = &unsettledOperator(*op);
  Expr node = makeCall(*op, std::move(call.arguments), std::move(call.attributes), call.place);
  if (givesWidePositions(call)) {
    return makeCall(*operators().find("cast"), {node}, {{"dtype", Attribute::string("int64")}}, call.place);
  }
  return bareIndices ? makeField(std::move(node), 0) : node;
}

}  // namespace relayscope::text
