// The register machine.
#include "core/backend/loops/evaluate/bytecode.h"
#include "core/backend/loops/scalar/arithmetic.h"
#include "core/ir/deduce.h"
#include "core/ir/flatten.h"
#include "core/ops/loops/scalar.h"

namespace relayscope::loops {
namespace {

struct Slot {
  void hold(const Tensor& value) {
    tensor = value.rowMajor();
    singles = tensor.data<float>();
    size = tensor.size();
  }

  /// A wrong definition must not reach beyond a buffer.
  size_t checked(int64_t position) const {
    if (static_cast<uint64_t>(position) >= size) fail(ErrorCode::Internal, "a loop left its buffer");
    return static_cast<size_t>(position);
  }

  Tensor tensor;
  float* singles = nullptr;
  size_t size = 0;
};

void callExternal(const ExternalCall& external, std::vector<Slot>& slots) {
  std::vector<Tensor> tensors;
  for (const Array* input : external.inputs) tensors.push_back(slots[input->slot].tensor);
  const std::vector<Value> operands = unflattenValues(external.operandTypes, tensors);
  tensors = flattenValue(runPlainKernel(*external.call, external.operandTypes, operands, external.resultType));
  for (size_t i = 0; i < tensors.size(); ++i) slots[external.outputs[i]->slot].hold(tensors[i]);
}

void addProducts(const ProductNest& nest, const std::vector<Slot>& slots, const std::array<int64_t, 3>& firsts) {
  std::array<uint8_t*, 3> addresses{};
  for (size_t i = 0; i < addresses.size(); ++i) {
    const ProductNest::Operand& operand = nest.operands[i];
    const Slot& slot = slots[operand.array->slot];
    slot.checked(firsts[i] + operand.least);
    slot.checked(firsts[i] + operand.greatest);
    addresses[i] = reinterpret_cast<uint8_t*>(slot.singles + firsts[i]);
  }
  runProducts(nest, addresses);
}

/// Rounding a double's sum, product or quotient of two float32s gives what float32 arithmetic does.
Cell single(double value) { return {.real = static_cast<float>(value)}; }

void execute(const Bytecode& bytecode, std::vector<Slot>& slots) {
  std::vector<Cell> registers = bytecode.registers;
  registers.emplace_back();  // Unused fields name register 0.
  Cell* cells = registers.data();
  const Instruction* end = bytecode.instructions.data() + bytecode.instructions.size();
  for (const Instruction* next = bytecode.instructions.data(); next != end;) {
    const Instruction& now = *next++;
    Cell& to = cells[now.to];
    const Cell& a = cells[now.a];
    const Cell& b = cells[now.b];
    const auto number = static_cast<size_t>(now.number);
    switch (now.code) {
      case Code::Jump:
        next += now.number;
        break;
      case Code::JumpUnless:
        if (a.whole == 0) next += now.number;
        break;
      case Code::Repeat:
        if (++to.whole < a.whole) next += now.number;
        break;
      case Code::Move:
        to = a;
        break;
      case Code::AddMultiple:
        to.whole = a.whole + b.whole * now.number;
        break;
      case Code::Load:
        to = readCell(slots[number].tensor, slots[number].checked(a.whole));
        break;
      case Code::Store:
        writeCell(slots[number].tensor, slots[number].checked(a.whole), b);
        break;
      case Code::Apply:
        to = applyOperation(*now.node, a, b);
        break;
      case Code::LoadSingle:
        to.real = slots[number].singles[slots[number].checked(a.whole)];
        break;
      case Code::StoreSingle:
        slots[number].singles[slots[number].checked(a.whole)] = static_cast<float>(b.real);
        break;
      case Code::AddSingles:
        to = single(a.real + b.real);
        break;
      case Code::SubtractSingles:
        to = single(a.real - b.real);
        break;
      case Code::MultiplySingles:
        to = single(a.real * b.real);
        break;
      case Code::DivideSingles:
        to = single(a.real / b.real);
        break;
      case Code::MaximumOfFloats:
        to.real = scalar::maximum(a.real, b.real);
        break;
      case Code::MinimumOfFloats:
        to.real = scalar::minimum(a.real, b.real);
        break;
      case Code::LessWhole:
        to.whole = a.whole < b.whole ? 1 : 0;
        break;
      case Code::LessEqualWhole:
        to.whole = a.whole <= b.whole ? 1 : 0;
        break;
      case Code::And:
        to.whole = a.whole & b.whole;
        break;
      case Code::Products:
        addProducts(bytecode.products[number], slots, {to.whole, a.whole, b.whole});
        break;
      case Code::Call:
        callExternal(*bytecode.calls[number], slots);
        break;
    }
  }
}

}  // namespace

Executable::Executable(Function function) : function_(std::move(function)), bytecode_(compileFunction(function_)) {}

std::vector<Tensor> Executable::run(const std::vector<Tensor>& inputs) const {
  std::vector<Slot> slots(function_.pool->arrays().size());
  for (size_t i = 0; i < inputs.size(); ++i) slots[function_.inputs[i]->slot].hold(inputs[i]);
  for (const Array* array : function_.written)
    slots[array->slot].hold(Tensor::uninitialized(array->dtype, array->shape));
  execute(bytecode_, slots);
  std::vector<Tensor> outputs;
  for (const Array* output : function_.outputs) outputs.push_back(slots[output->slot].tensor);
  return outputs;
}

}  // namespace relayscope::loops
