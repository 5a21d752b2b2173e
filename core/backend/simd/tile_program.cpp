#include "core/backend/simd/tile_program.h"

#include <algorithm>
#include <cmath>

#include "core/backend/simd/requests.h"
#include "core/base/elements.h"

namespace relayscope::simd {
namespace {

using Reader = std::function<Tensor(std::span<const Value>)>;

/// The shape in which a value for each channel broadcasts along the call's `axis`.
Shape columnShape(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  Shape column(call.rank(0) - axis, 1);
  column[0] = call.shape(0)[axis];
  return column;
}

class Compiler {
 public:
  Compiler(const KernelRequest& request, TileProgram& program) : request_(request), program_(program) {}

  void run() {
    for (const KernelRequest::Member& member : request_.members) {
      shape_ = (member.type.isTuple() ? member.type.parts()[0] : member.type).shape();
      results_.push_back(program_.hasProducer && results_.empty() ? addRegister() : compile(member));
    }
    for (const size_t output : request_.outputs) {
      const size_t index = output - request_.inputs.size();
      addOutput(request_.members[index], results_[index]);
    }
    mergeAddsAndClamps();
    assignTiles();
  }

 private:
  size_t addRegister(Reader read = {}) {
    program_.registers.push_back({std::move(read), shape_});
    return program_.registers.size() - 1;
  }

  size_t emit(const TileFunction* function, std::vector<size_t> operands) {
    program_.instructions.push_back({function, std::move(operands), addRegister()});
    return program_.instructions.back().result;
  }

  bool isMember(size_t operand) const { return operand >= request_.inputs.size(); }

  size_t operand(const KernelRequest::Member& member, size_t position) {
    const size_t index = member.operands[position];
    if (isMember(index)) return results_[index - request_.inputs.size()];
    return addRegister(
        [index](std::span<const Value> inputs) { return castTensor(inputs[index].tensor(), DType::Float32); });
  }

  size_t byChannel(const KernelRequest::Member& member, size_t position, const Call& call) {
    return addRegister([index = member.operands[position], column = columnShape(call)](std::span<const Value> inputs) {
      const Tensor& values = inputs[index].tensor();
      return values.reshaped(values.size() == 1 ? Shape() : column);
    });
  }

  size_t compile(const KernelRequest::Member& member) {
    const ExprNode& expr = *member.expr;
    const std::string& name = expr.symbol;
    if (expr.kind == ExprKind::Field || is(expr.op, AxisRule::Reshaped)) return operand(member, 0);
    const MemberCall call(request_, member);
    if (name == "nn.batch_norm") return compileBatchNorm(member, *call);
    if (name == "nn.bias_add") return emit(findTileFunction("add"), {operand(member, 0), byChannel(member, 1, *call)});
    if (name == "nn.prelu") return emit(&kLeakTile, {operand(member, 0), byChannel(member, 1, *call)});
    if (name == "nn.leaky_relu") {
      const Tensor slope = scalarOf(DType::Float32, call->real("alpha"));
      return emit(&kLeakTile,
                  {operand(member, 0), addRegister([slope](std::span<const Value>) { return Tensor(slope); })});
    }
    if (name == "power") return emit(&kSmallPowerTile, {operand(member, 0), smallExponent(member.operands[1])});
    std::vector<size_t> operands;
    for (size_t i = 0; i < member.operands.size(); ++i) operands.push_back(operand(member, i));
    if (name == "where") return emit(&kSelectTile, operands);
    if (const TileFunction* function = findTileFunction(name)) return emit(function, operands);
    const size_t result = emit(&kClampTile, operands);
    const auto [low, high] = clampBounds(expr, DType::Float32);
    program_.instructions.back().low = static_cast<float>(low);
    program_.instructions.back().high = static_cast<float>(high);
    return result;
  }

  size_t smallExponent(size_t index) {
    return addRegister([index](std::span<const Value> inputs) {
      const auto exponent = elementAt<double>(inputs[index].tensor(), 0);
      return exponent == 2 || exponent == 3 ? inputs[index].tensor() : Tensor();
    });
  }

  size_t compileBatchNorm(const KernelRequest::Member& member, const Call& call) {
    const size_t centered = emit(findTileFunction("subtract"), {operand(member, 0), byChannel(member, 3, call)});
    const size_t factors =
        addRegister([gamma = member.operands[1], variance = member.operands[4], column = columnShape(call),
                     epsilon = call.real("epsilon"), scales = call.flag("scale")](std::span<const Value> inputs) {
          std::vector<double> values = elementsOf<double>(inputs[variance].tensor());
          const std::vector<double> gammas = elementsOf<double>(inputs[gamma].tensor());
          for (size_t i = 0; i < values.size(); ++i)
            values[i] = (scales ? gammas[i] : 1) / std::sqrt(values[i] + epsilon);
          return tensorOf(DType::Float32, column, values);
        });
    const size_t scaled = emit(findTileFunction("multiply"), {centered, factors});
    return call.flag("center") ? emit(findTileFunction("add"), {scaled, byChannel(member, 2, call)}) : scaled;
  }

  void addOutput(const KernelRequest::Member& member, size_t source) {
    program_.registers[source].isStored = true;
    if (!member.type.isTuple()) return program_.outputs.push_back({source, member.type.shape(), {}});
    program_.outputs.push_back({source, member.type.parts()[0].shape(), {member.operands[3], member.operands[4]}});
  }

  size_t countUses(size_t source) const {
    size_t uses = 0;
    for (const TileProgram::Instruction& each : program_.instructions) {
      uses += static_cast<size_t>(std::count(each.operands.begin(), each.operands.end(), source));
    }
    return uses;
  }

  /// A bias and an activation follow nearly every convolution.
  void mergeAddsAndClamps() {
    std::vector<TileProgram::Instruction>& code = program_.instructions;
    for (size_t i = 1; i < code.size(); ++i) {
      const size_t sum = code[i - 1].result;
      if (code[i].function != &kClampTile || code[i - 1].function != findTileFunction("add") ||
          code[i].operands[0] != sum || program_.registers[sum].isStored || countUses(sum) > 1) {
        continue;
      }
      code[i].function = &kAddClampTile;
      code[i].operands = code[i - 1].operands;
      code.erase(code.begin() + static_cast<ptrdiff_t>(i) - 1);
    }
  }

  void assignTiles() {
    std::vector<size_t> free;
    std::vector<size_t> remainingUses;
    for (size_t i = 0; i < program_.registers.size(); ++i) remainingUses.push_back(countUses(i));
    const auto take = [&](TileProgram::Register& target) {
      if (free.empty()) free.push_back(program_.tileCount++);
      target.tile = free.back();
      free.pop_back();
    };
    for (const TileProgram::Instruction& instruction : program_.instructions) {
      for (const size_t source : instruction.operands) {
        if (program_.registers[source].read) take(program_.registers[source]);
      }
      for (const size_t source : instruction.operands) {
        const size_t tile = program_.registers[source].tile;
        if (--remainingUses[source] == 0 && tile != TileProgram::kNone) free.push_back(tile);
      }
      if (!program_.registers[instruction.result].isStored) take(program_.registers[instruction.result]);
    }
  }

  const KernelRequest& request_;
  TileProgram& program_;
  /// The register of each member so far.
  std::vector<size_t> results_;
  /// Of the member being compiled.
  Shape shape_;
};

}  // namespace

TileProgram::TileProgram(const KernelRequest& request, bool hasProducer) : hasProducer(hasProducer) {
  Compiler(request, *this).run();
}

bool isElementwise(const ExprNode& call, std::span<const Type> operands, const Type& result) {
  const std::string& name = call.symbol;
  const Type& first = result.isTuple() && name == "nn.batch_norm" ? result.parts()[0] : result;
  // A single element is quicker in the plain kernel.
  if (!isFloats(first) || elementCount(first.shape()) == 1) return false;
  if (!std::all_of(operands.begin() + (name == "where" ? 1 : 0), operands.end(), isFloats)) return false;
  // An operand that is read by channel or only once must come from outside the group, so it cannot have the group's
  // shape.
  if (name == "nn.batch_norm" || name == "nn.bias_add" || name == "nn.prelu") return first.shape().size() > 1;
  if (name == "power") return elementCount(operands[1].shape()) == 1;
  if (name == "where") return operands[0].dtype() == DType::Bool;
  return name == "nn.relu" || name == "clip" || name == "nn.leaky_relu" || findTileFunction(name) != nullptr;
}

}  // namespace relayscope::simd
