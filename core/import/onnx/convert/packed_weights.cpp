// The operators of com.microsoft whose weights are quantised in blocks, mostly several to a byte.
#include "core/base/elements.h"
#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

int64_t bitsOf(Node& node) {
  const int64_t bits = node.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) refuse("bits is ", bits);
  return bits;
}

/// Numbers of 2, 4 or 8 bits packed into bytes along the last axis, lowest bits first, as float32.
Term unpackBits(Term bytes, int64_t bits) {
  Ints shifts;
  for (int64_t shift = 0; shift < 8; shift += bits) shifts.push_back(shift);
  const Term shifted =
      call("right_shift", {unsqueeze(bytes, bytes.rank()), cast(bytes.builder().integers(shifts), DType::UInt8)});
  Ints merged(static_cast<size_t>(bytes.rank()), 0);
  merged.back() = -3;
  return cast(reshape(withNumber("bitwise_and", shifted, (1 << bits) - 1), merged), DType::Float32);
}

Term matMulNBits(Node& node) {
  const int64_t depth = node.extent("K", 1);
  const int64_t columns = node.extent("N", 1);
  const int64_t block = node.extent("block_size", 1);
  const int64_t bits = bitsOf(node);
  if (node.flag("weight_prepacked")) refuseMachineSpecific();
  if (node.input(1).isStatic() && elementCount(node.input(1).shape()) == 0) refuse("its weights are empty");
  // It is the least accuracy that will do, and float32 is the most.
  node.ignore({"accuracy_level"});
  const int64_t blocks = blocksIn(depth, block);
  const auto rows = [&](size_t index, int64_t length) { return reshape(node.input(index), {columns, length}); };
  // With g_idx each weight of a row names its block.
  const Term groups = node.optional(4) ? slice(node.input(4), 0, 0, depth) : Term();
  expectShape(groups, {depth}, "g_idx");
  const auto perWeight = [&](Term perBlock) { return groups ? lookUp(perBlock, groups, 1) : unsqueeze(perBlock, 2); };
  Term zeros = node.build().number(DType::Float32, 1 << (bits - 1));
  if (node.optional(3)) {
    const bool packed = node.input(3).dtype() == DType::UInt8;
    zeros = perWeight(packed ? slice(unpackBits(rows(3, blocksIn(blocks * bits, 8)), bits), 1, 0, blocks)
                             : rows(3, blocks));
  }
  const Term levels = unpackBits(rows(1, blocksIn(blocks * block * bits, 8)), bits);
  const Term arranged = groups ? slice(levels, 1, 0, depth) : reshape(levels, {columns, blocks, block});
  const Term reals = (arranged - zeros) * perWeight(rows(2, blocks));
  const Term weights = groups ? reals : slice(reshape(reals, {0, -3}), 1, 0, depth);
  if (!groups) {
    markComposite(Composite::Kind::BlockWeights, {node.input(1), node.input(2), node.optional(3)}, {weights},
                  {{"bits", bits}, {"block_size", block}, {"K", depth}, {"N", columns}});
  }
  expectShape(node.optional(5), {columns}, "the bias");
  return plusOptional(matMulTransposed(node.input(0), weights), node.optional(5));
}

/// What the 16 codes of bitsandbytes stand for, in its types FP4 and NF4.
constexpr float kCodes[2][16] = {
    {0, 1.0F / 192, 2.0F / 3, 1, 1.0F / 3, 0.5F, 1.0F / 6, 0.25F, -0.0F, -1.0F / 192, -2.0F / 3, -1, -1.0F / 3, -0.5F,
     -1.0F / 6, -0.25F},
    {-1, -0.6961928009986877F, -0.5250730514526367F, -0.39491748809814453F, -0.28444138169288635F,
     -0.18477343022823334F, -0.09105003625154495F, 0, 0.07958029955625534F, 0.16093020141124725F, 0.24611230194568634F,
     0.33791524171829224F, 0.44070982933044434F, 0.5626170039176941F, 0.7229568362236023F, 1},
};

/// The blocks run on from one row of the weights to the next, and a byte's first code is in its high bits.
Term matMulBnb4(Node& node) {
  Builder& build = node.build();
  const int64_t depth = node.extent("K", 1);
  const int64_t columns = node.extent("N", 1);
  const int64_t block = node.extent("block_size", 1);
  const int64_t kind = node.integer("quant_type");
  if (kind != 0 && kind != 1) refuse("quant_type is ", kind);
  // It only keeps onnxruntime from caching the weights.
  node.ignore({"training_mode"});
  std::vector<double> pairs;
  for (const float high : kCodes[kind]) {
    for (const float low : kCodes[kind]) pairs.insert(pairs.end(), {high, low});
  }
  const int64_t count = depth * columns;
  const int64_t bytes = blocksIn(count, 2);
  const int64_t blocks = blocksIn(count, block);
  const Term table = build.constant(tensorOf(DType::Float32, {256, 2}, pairs));
  const Term codes = reshape(call("take", {table, reshape(node.input(1), {bytes})}, {{"axis", 0}}), {-1});
  const Term whole = reshape(padEnd(codes, 0, build.integer(blocks * block - 2 * bytes), 0), {blocks, block});
  const Term reals = reshape(whole * reshape(node.input(2), {blocks, 1}), {-1});
  const Term weights = reshape(slice(reals, 0, 0, count), {columns, depth});
  return node.flag("transB", true) ? matMulTransposed(node.input(0), weights) : matMul(node.input(0), weights);
}

/// Only what is gathered is dequantised, since the table is often a model's largest. An index out of range gives zeros.
Term gatherBlockQuantized(Node& node) {
  const Term data = node.input(0);
  const Term scales = node.input(2);
  const Term zeros = node.optional(3);
  const int64_t axis = data.axis(node.integer("gather_axis", 0));
  const int64_t blocked = data.axis(node.integer("quantize_axis", 1));
  const int64_t block = node.extent("block_size", 1, 128);
  const int64_t bits = bitsOf(node);
  const bool packed = data.info().foreignType == 0;
  require(packed ? data.dtype() == DType::UInt8 : bits == 4, "the data must be uint8, or int4 or uint4 with 4 bits");
  if (packed && (blocked != data.rank() - 1 || axis == blocked))
    refuse("its bytes are not blocked along their last axis");
  const int64_t perElement = packed ? 8 / bits : 1;
  Shape shape = data.shape();
  int64_t& blocks = shape[static_cast<size_t>(blocked)];
  blocks = blocksIn(multiplyExtents(blocks, perElement), block);
  expectShape(scales, shape, "the scales");
  blocks = blocksIn(blocks, perElement);
  expectShape(zeros, shape, "the zero points");

  const Term given = cast(node.input(1), DType::Int64);
  const Term count = extentOf(data, axis);
  const Term inside =
      call("logical_and", {call("less", {given, count}), call("greater_equal", {given, call("negative", {count})})});
  const Term indices = checkedIndices(where(inside, given, 0), data, axis);
  const auto taken = [&](Term table, Term places) { return call("take", {table, places}, {{"axis", axis}}); };
  const auto numbersOf = [&](Term stored) { return packed ? unpackBits(stored, bits) : cast(stored, DType::Float32); };
  const Term levels = numbersOf(taken(data, indices));
  const Term places = axis == blocked ? indices / static_cast<double>(block) : indices;
  const auto perLevel = [&](Term perBlock) {
    if (axis == blocked) return perBlock;
    return repeatBlocks(perBlock, levels, blocked < axis ? blocked : blocked + given.rank() - 1, block);
  };
  const Term centred =
      zeros ? levels - perLevel(numbersOf(taken(zeros, places))) : levels - (packed ? 1 << (bits - 1) : 0);
  const Term reals = centred * perLevel(cast(taken(scales, places), DType::Float32));
  return castLike(where(unsqueeze(inside, given.rank(), data.rank() - axis - 1), reals, 0), scales);
}

constexpr Converter kConverters[] = {
    {"com.microsoft.GatherBlockQuantized", gatherBlockQuantized},
    {"com.microsoft.MatMulBnb4", matMulBnb4, kWidened},
    {"com.microsoft.MatMulNBits", matMulNBits, kWidened},
};

}  // namespace

Converters packedWeightConverters() { return kConverters; }

}  // namespace relayscope::onnx
