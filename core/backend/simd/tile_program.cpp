#include "core/backend/simd/tile_program.h"

#include <algorithm>
#include <cmath>

#include "core/backend/simd/requests.h"
#include "core/backend/simd/tile_conversions.h"
#include "core/backend/simd/tile_functions.h"
#include "core/backend/simd/tile_members.h"
#include "core/base/elements.h"
#include "core/base/half_arrays.h"

namespace relayscope::simd {
namespace {

using Member = KernelRequest::Member;
using Instruction = TileProgram::Instruction;
constexpr size_t kNone = TileProgram::kNone;

const Type& tensorTypeOf(const Member& member) { return member.type.isTuple() ? member.type.parts()[0] : member.type; }

class Compiler {
 public:
  Compiler(const KernelRequest& request, TileProgram& program) : request_(request), program_(program) {}

  void run() {
    constexpr size_t kUsualRegisters = 3;
    results_.reserve(request_.members.size());
    program_.registers.reserve(kUsualRegisters * request_.members.size() + 1);
    program_.instructions.reserve(kUsualRegisters * request_.members.size() + 1);
    for (const Member& member : request_.members) {
      member_ = &member;
      const size_t computed = program_.hasProducer && results_.empty() ? addRegister({}) : compile();
      results_.push_back({computed, isHalf(tensorTypeOf(member).dtype()) ? kNone : computed});
    }
    for (const size_t output : request_.outputs) addOutput(output - request_.inputs.size());
    uses_.resize(program_.registers.size());
    for (const Instruction& instruction : program_.instructions) {
      for (const size_t source : instruction.used()) ++uses_[source];
    }
    mergePairs();
    assignTiles();
    if (program_.hasProducer) placeProduced();
  }

 private:
  /// A member's registers. A 16-bit float is rounded only if another member uses it, since storing it rounds too.
  struct Result {
    size_t computed;
    size_t rounded;
  };

  size_t addRegister(const TileProgram::Source& source) {
    program_.registers.push_back({source, tensorTypeOf(*member_)});
    return program_.registers.size() - 1;
  }

  size_t emit(TileFunction function, std::span<const size_t> operands, double low = 0, double high = 0) {
    program_.instructions.push_back({function, operands.size(), {}, addRegister({}), low, high});
    std::copy(operands.begin(), operands.end(), program_.instructions.back().operands.begin());
    return program_.instructions.back().result;
  }

  size_t emit(TileFunction function, std::initializer_list<size_t> operands, double low = 0, double high = 0) {
    return emit(function, std::span(operands), low, high);
  }

  size_t read(const TileProgram::Source& source) {
    for (size_t i = 0; i < program_.registers.size(); ++i) {
      const TileProgram::Register& known = program_.registers[i];
      if (known.source == source && known.type.shape() == tensorTypeOf(*member_).shape()) return i;
    }
    program_.instructions.push_back({nullptr, 0, {}, addRegister(source), 0, 0});
    return program_.instructions.back().result;
  }

  const Type& operandType(size_t position) const { return request_.at(member_->operands[position]).type; }

  size_t axesAfterChannels() const {
    const MemberCall call(request_, *member_);
    return call->rank(0) - 1 - call->axis("axis", call->rank(0));
  }

  size_t operand(size_t position) {
    const size_t index = member_->operands[position];
    if (index >= request_.inputs.size()) {
      Result& result = results_[index - request_.inputs.size()];
      if (result.rounded == kNone) {
        const DType dtype = tensorTypeOf(request_.members[index - request_.inputs.size()]).dtype();
        result.rounded = emit(tiles::rounderFor(dtype), {result.computed});
      }
      return result.rounded;
    }
    // An operand that is another member has the result's shape, and so needs no axis.
    const bool byChannel = position > 0 && !is(member_->expr->op, AxisRule::Elementwise) &&
                           elementCount(operandType(position).shape()) > 1;
    return read({index, byChannel ? axesAfterChannels() : kNone});
  }

  size_t compile() {
    const ExprNode& expr = *member_->expr;
    const TileMember* found = findTileMember(expr);
    // A field or a reshape.
    if (found == nullptr) return operand(0);
    const DType dtype = tensorTypeOf(*member_).dtype();
    if (found->form == TileForm::Cast) return compileCast(operandType(0).dtype(), dtype);
    if (found->form == TileForm::BatchNorm) return compileBatchNorm();
    std::array<size_t, 3> registers{};
    for (size_t i = 0; i < member_->operands.size(); ++i) registers[i] = operand(i);
    const std::span<const size_t> operands(registers.data(), member_->operands.size());
    switch (found->form) {
      case TileForm::Add:
        return emit(isFloat(dtype) ? tiles::add : tiles::addIntegers, operands);
      case TileForm::Clamp: {
        const auto [low, high] = clampBounds(expr, dtype);
        return emit(isFloat(dtype) ? tiles::clamp : tiles::clampIntegers, operands, low, high);
      }
      case TileForm::LeakByConstant:
        return emit(found->function, operands, roundTo(dtype, MemberCall(request_, *member_)->real("alpha")));
      case TileForm::Quantize:
        return emit(found->function, operands, lowestValue(dtype), highestValue(dtype));
      case TileForm::Dequantize: {
        const size_t reals = emit(found->function, operands);
        return isHalf(dtype) ? emit(tiles::clamp, {reals}, lowestValue(dtype), highestValue(dtype)) : reals;
      }
      default:
        return emit(found->function, operands);
    }
  }

  size_t compileCast(DType from, DType to) {
    const size_t source = operand(0);
    if (from == to) return source;
    if (isFloat(to)) return isFloat(from) ? source : emit(tiles::integersToFloats, {source});
    if (to == DType::Bool) return emit(isFloat(from) ? tiles::floatsToBooleans : tiles::integersToBooleans, {source});
    const size_t whole = isFloat(from) ? emit(tiles::floatsToIntegers, {source}) : source;
    return to == DType::Int32 ? whole : emit(tiles::wrapInByte, {whole}, lowestValue(to));
  }

  size_t compileBatchNorm() {
    const MemberCall call(request_, *member_);
    const size_t centered = emit(tiles::subtract, {operand(0), operand(3)});
    const size_t gain = call->flag("scale") ? member_->operands[1] : kNone;
    const size_t factors = read({member_->operands[4], axesAfterChannels(), true, gain, call->real("epsilon")});
    const size_t scaled = emit(tiles::multiply, {centered, factors});
    return call->flag("center") ? emit(tiles::add, {scaled, operand(2)}) : scaled;
  }

  void addOutput(size_t index) {
    member_ = &request_.members[index];
    const Type& type = tensorTypeOf(*member_);
    size_t source = results_[index].computed;
    if (bytesPerElement(type.dtype()) < sizeof(float)) {
      source = emit(tiles::narrowerFor(type.dtype()), {source});
    } else if (program_.registers[source].isSource()) {
      source = emit(tiles::copy, {source});
    }
    program_.registers[source].isStored = true;
    program_.registers[source].type = type;
    program_.outputs.push_back({source, type, {}});
    if (member_->type.isTuple()) program_.outputs.back().passedInputs = {member_->operands[3], member_->operands[4]};
  }

  /// Whether the second operand and the third have one value each.
  bool hasSingleParameters(const Instruction& instruction) const {
    return std::ranges::all_of(instruction.used().subspan(1), [&](size_t index) {
      const TileProgram::Register& each = program_.registers[index];
      return each.isSource() && elementCount(request_.inputs[each.source.input].type.shape()) == 1;
    });
  }

  /// Makes `second` do the work of `first` too, whose result is its first operand. False if no function does both.
  bool merge(const Instruction& first, Instruction& second) const {
    if (first.function == tiles::add && second.function == tiles::clamp) {
      second = {tiles::addClamp, 2, first.operands, second.result, second.low, second.high};
      return true;
    }
    if (first.function != tiles::quantizeAsOnnx || second.function != tiles::dequantize ||
        !hasSingleParameters(first) || !hasSingleParameters(second)) {
      return false;
    }
    const std::array operands = {first.operands[0], first.operands[1], first.operands[2], second.operands[1],
                                 second.operands[2]};
    second = {tiles::quantizeAndBack, operands.size(), operands, second.result, first.low, first.high};
    return true;
  }

  /// A bias and an activation, or a quantisation and its undoing, follow nearly every convolution.
  void mergePairs() {
    std::vector<Instruction>& code = program_.instructions;
    for (auto second = code.begin(); second != code.end(); ++second) {
      const size_t between = second->operands[0];
      if (second->operandCount == 0 || program_.registers[between].isStored || uses_[between] > 1) continue;
      const auto first =
          std::find_if(code.begin(), second, [&](const Instruction& each) { return each.result == between; });
      if (first == second || !merge(*first, *second)) continue;
      const ptrdiff_t position = second - code.begin();
      code.erase(first);
      second = code.begin() + position - 1;
    }
  }

  void assignTiles() {
    std::vector<size_t> free;
    free.reserve(program_.registers.size());
    for (const Instruction& instruction : program_.instructions) {
      for (const size_t source : instruction.used()) {
        const size_t tile = program_.registers[source].tile;
        if (--uses_[source] == 0 && tile != kNone) free.push_back(tile);
      }
      TileProgram::Register& result = program_.registers[instruction.result];
      if (result.isStored) continue;
      if (free.empty()) free.push_back(program_.tileCount++);
      result.tile = free.back();
      free.pop_back();
    }
  }

  /// An instruction can write over the producer's result if nothing reads that after it.
  void placeProduced() {
    if (program_.registers[0].isStored) {
      program_.producedIn = 0;
      return;
    }
    for (auto step = program_.instructions.rbegin(); step != program_.instructions.rend(); ++step) {
      const TileProgram::Register& result = program_.registers[step->result];
      if (result.isStored && bytesPerElement(result.type.dtype()) == sizeof(float)) {
        program_.producedIn = step->result;
        return;
      }
      if (std::ranges::count(step->used(), 0) > 0) return;
    }
  }

  const KernelRequest& request_;
  TileProgram& program_;
  /// Of each member so far.
  std::vector<Result> results_;
  /// The one being compiled.
  const Member* member_ = nullptr;
  /// Of each register, by instructions.
  std::vector<size_t> uses_;
};

}  // namespace

Tensor TileProgram::Source::read(std::span<const Value> inputs) const {
  const Tensor& given = inputs[input].tensor();
  if (axesAfter == kNone) return given;
  Shape column(axesAfter + 1, 1);
  column[0] = static_cast<int64_t>(given.size());
  if (!isVariance) return given.reshaped(std::move(column));
  std::vector<double> factors = elementsOf<double>(given);
  const std::vector<double> gains = gain == kNone ? std::vector<double>() : elementsOf<double>(inputs[gain].tensor());
  for (size_t i = 0; i < factors.size(); ++i)
    factors[i] = (gains.empty() ? 1 : gains[i]) / std::sqrt(factors[i] + epsilon);
  return tensorOf(DType::Float32, std::move(column), factors);
}

TileProgram::TileProgram(const KernelRequest& request, bool hasProducer) : hasProducer(hasProducer) {
  Compiler(request, *this).run();
}

}  // namespace relayscope::simd
