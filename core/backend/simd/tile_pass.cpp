#include "core/backend/simd/tile_pass.h"

#include <algorithm>

#include "core/backend/simd/simd.h"

namespace relayscope::simd {

void TilePass::Place::store(Tensor tensor) {
  stored = std::move(tensor);
  data = stored.data();
  width = bytesPerElement(stored.dtype());
}

TilePass::TilePass(const TileProgram& program, std::span<const Value> inputs, const AxisOrder& order)
    : program_(program),
      order_(order),
      size_(static_cast<size_t>(elementCount(program.outputs[0].type.shape()))),
      places_(program.registers.size()),
      scratch_(program.tileCount * kTileFloats) {
  for (size_t i = 0; i < places_.size(); ++i) {
    const TileProgram::Register& each = program.registers[i];
    if (each.isStored) places_[i].store(allocateInOrder(each.type.dtype(), each.type.shape(), order));
    if (each.isSource()) places_[i].reader.emplace(each.source.read(inputs), each.type.shape(), size_, order);
  }
  if (!program.hasProducer) return;
  places_[0].store(program.producedIn != TileProgram::kNone
                       ? places_[program.producedIn].stored
                       : Tensor::uninitialized(DType::Float32, {static_cast<int64_t>(size_)}));
}

void TilePass::finish(size_t first, size_t count, size_t thread) const {
  float* tiles = scratch_.of(thread);
  for (const size_t end = first + count; first < end; first += kTileFloats) {
    TileArguments tile{std::min(kTileFloats, end - first), {}, {}, nullptr, 0, 0};
    const auto locate = [&](size_t index) {
      const Place& place = places_[index];
      return place.data != nullptr ? reinterpret_cast<float*>(place.data + first * place.width)
                                   : tiles + program_.registers[index].tile * kTileFloats;
    };
    for (const TileProgram::Instruction& instruction : program_.instructions) {
      tile.output = locate(instruction.result);
      if (instruction.function == nullptr) {
        const TileReader& reader = *places_[instruction.result].reader;
        if (!reader.isInPlace()) reader.gather(first, tile.count, tile.output);
        continue;
      }
      tile.steps = {};
      for (size_t i = 0; i < instruction.operandCount; ++i) {
        const std::optional<TileReader>& reader = places_[instruction.operands[i]].reader;
        tile.operands[i] = reader && reader->isInPlace() ? reader->at(first) : locate(instruction.operands[i]);
        tile.steps[i] = reader && reader->isSingle() ? 0 : 1;
      }
      tile.low = instruction.low;
      tile.high = instruction.high;
      instruction.function(tile);
    }
  }
}

void TilePass::finishAll() const {
  constexpr size_t kTaskFloats = 8 * kTileFloats;
  constexpr double kOperationsAnElement = 2;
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
    const Tensor& stored = places_[output.source].stored;
    const Shape& shape = output.type.shape();
    outputs[i] = stored.shape() == shape ? stored : stored.view(shape, stridesInOrder(shape, order_));
    if (output.passedInputs.empty()) continue;
    std::vector<Value> fields = {outputs[i]};
    for (const size_t input : output.passedInputs) fields.push_back(inputs[input]);
    outputs[i] = Value::tuple(std::move(fields));
  }
}

}  // namespace relayscope::simd
