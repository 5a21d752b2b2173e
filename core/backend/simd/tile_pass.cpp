#include "core/backend/simd/tile_pass.h"

#include <algorithm>

#include "core/backend/simd/simd.h"

namespace relayscope::simd {

TilePass::TilePass(const TileProgram& program, std::span<const Value> inputs, AxisOrder order)
    : program_(program),
      order_(std::move(order)),
      size_(static_cast<size_t>(elementCount(program.outputs[0].shape))),
      readers_(program.registers.size()),
      stored_(program.registers.size()),
      scratch_(program.tileCount * kTileFloats) {
  const Shape flat = {static_cast<int64_t>(size_)};
  for (size_t i = 0; i < program.registers.size(); ++i) {
    const TileProgram::Register& each = program.registers[i];
    if (each.isStored) stored_[i] = Tensor::uninitialized(DType::Float32, flat);
    if (!each.read) continue;
    const Tensor operand = each.read(inputs);
    possible_ = possible_ && operand;
    if (operand) readers_[i].emplace(operand, each.shape, order_);
  }
  if (!program.hasProducer || stored_[0]) return;
  // The last instruction can write over the producer's result, which nothing reads after it.
  const Tensor& last = stored_[program.instructions.back().result];
  stored_[0] = last ? last : Tensor::uninitialized(DType::Float32, flat);
}

void TilePass::finish(size_t first, size_t count, size_t thread) const {
  float* tiles = scratch_.of(thread);
  for (const size_t end = first + count; first < end; first += kTileFloats) {
    TileArguments tile{std::min(kTileFloats, end - first), {}, nullptr, 0, 0};
    const auto locate = [&](size_t index) {
      return stored_[index] ? stored_[index].data<float>() + first
                            : tiles + program_.registers[index].tile * kTileFloats;
    };
    for (const TileProgram::Instruction& instruction : program_.instructions) {
      for (size_t i = 0; i < instruction.operands.size(); ++i) {
        const std::optional<TileReader>& reader = readers_[instruction.operands[i]];
        float* place = locate(instruction.operands[i]);
        tile.operands[i] = reader ? reader->read(first, tile.count, place) : place;
      }
      tile.output = locate(instruction.result);
      tile.low = instruction.low;
      tile.high = instruction.high;
      instruction.function->run(tile);
    }
  }
}

void TilePass::finishAll() const {
  constexpr size_t kTaskFloats = 8 * kTileFloats;
  constexpr double kOperationsAnElement = 4;
  if (program_.instructions.empty()) return;
  const double operations =
      kOperationsAnElement * static_cast<double>(size_) * static_cast<double>(program_.instructions.size());
  parallelFor(divideUp(size_, kTaskFloats), operations, [&](size_t task, size_t thread) {
    finish(task * kTaskFloats, std::min(kTaskFloats, size_ - task * kTaskFloats), thread);
  });
}

void TilePass::collect(std::span<const Value> inputs, std::span<Value> outputs) const {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TileProgram::Output& output = program_.outputs[i];
    outputs[i] = stored_[output.source].view(output.shape, stridesInOrder(output.shape, order_));
    if (output.passedInputs.empty()) continue;
    std::vector<Value> fields = {outputs[i]};
    for (const size_t input : output.passedInputs) fields.push_back(inputs[input]);
    outputs[i] = Value::tuple(std::move(fields));
  }
}

}  // namespace relayscope::simd
