// Random numbers from an explicit key, bit for bit those of TVM's splittable Threefry generator.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

using Block = std::array<uint64_t, 4>;

constexpr uint64_t kTopBit = uint64_t{1} << 63;
constexpr int64_t kKeyWords = 10;

/// Threefry-4x64 with 20 rounds, as TVM runs it: without the last injection of the key, and adding twice in the mix.
Block threefry(const Block& key, Block words) {
  constexpr int kRotations[8][2] = {{14, 16}, {52, 57}, {23, 40}, {5, 37}, {25, 33}, {46, 12}, {58, 22}, {32, 32}};
  const std::array<uint64_t, 5> schedule{key[0], key[1], key[2], key[3],
                                         0x1BD11BDAA9FC1A22 ^ key[0] ^ key[1] ^ key[2] ^ key[3]};
  for (size_t round = 0; round < 20; ++round) {
    if (round % 4 == 0) {
      for (size_t i = 0; i < words.size(); ++i) words[i] += schedule[(round / 4 + i) % schedule.size()];
      words[3] += round / 4;
    }
    for (size_t pair = 0; pair < 2; ++pair) {
      uint64_t& first = words[2 * pair];
      uint64_t& second = words[2 * pair + 1];
      first += second;
      second = (first + second) ^ std::rotl(second, kRotations[round % 8][pair]);
    }
    std::swap(words[1], words[3]);
  }
  return words;
}

/// The ten words of a key tensor, in order.
struct Generator {
  static Generator of(const Tensor& tensor) { return *tensor.data<Generator>(); }

  Tensor tensor() const {
    Tensor words = Tensor::uninitialized(DType::UInt64, {kKeyWords});
    *words.data<Generator>() = *this;
    return words;
  }

  Block hash(uint64_t offset) const {
    return threefry(key, {path[0] + offset, path[1] + offset, counter[0] + offset, counter[1] + offset});
  }

  /// One side of a split, which adds a step to the path. A path that is full is first folded into the key.
  Generator branch(bool right) const {
    Generator side = nextStep[0] == 0 ? Generator{hash(0), {}, {}, {kTopBit, 0}} : *this;
    if (right) side.path = {side.path[0] | side.nextStep[0], side.path[1] | side.nextStep[1]};
    side.nextStep = {side.nextStep[0] >> 1, side.nextStep[0] == 1 ? kTopBit : 0};
    return side;
  }

  /// A uint64 tensor of random bits. The generator moves on.
  Tensor draw(const Shape& shape) {
    Tensor bits = Tensor::uninitialized(DType::UInt64, shape);
    if (counter[1] >= UINT64_MAX - bits.size()) {
      *this = branch(true);
      counter = {};
    }
    const size_t whole = bits.size() / 4 * 4;
    for (size_t i = 0; i < whole; i += 4) std::copy_n(hash(i / 4).begin(), 4, bits.data<uint64_t>() + i);
    counter[1] += whole;
    if (whole < bits.size()) {
      std::copy_n(hash(0).begin(), bits.size() - whole, bits.data<uint64_t>() + whole);
      counter[1] += 4;
    }
    counter[0] = 0;
    return bits;
  }

  /// Numbers in [0, 1), with the precision of float32 or float64.
  std::vector<double> drawFractions(const Shape& shape, DType dtype) {
    std::vector<double> fractions;
    for (const uint64_t bits : elementsOf<uint64_t>(draw(shape))) {
      fractions.push_back(dtype == DType::Float32 ? (static_cast<uint32_t>(bits) >> 9) * 0x1p-23
                                                  : static_cast<double>(bits >> 12) * 0x1p-52);
    }
    return fractions;
  }

  Block key;
  std::array<uint64_t, 2> path;
  std::array<uint64_t, 2> counter;
  /// One bit, where the path's next step goes.
  std::array<uint64_t, 2> nextStep;
};

Type keyType(const Call& call) {
  Type key = Type::tensor(DType::UInt64, {kKeyWords});
  require(typesAgree(call.type(0), key), "the key must be ", key, ", but is ", call.type(0));
  return key;
}

/// Every operator but the split gives the next key, and then what it drew.
Type drawType(const Call& call, DType dtype, Shape shape) {
  return Type::tuple({keyType(call), Type::tensor(dtype, std::move(shape))});
}
const Type& drawn(const Call& call) { return call.result().parts()[1]; }

Type splitRule(const Call& call) { return Type::tuple({keyType(call), keyType(call)}); }

Value split(const Call& call) {
  const Generator generator = Generator::of(call.tensor(0));
  return Value::tuple(std::vector{generator.branch(false).tensor(), generator.branch(true).tensor()});
}

Type generateRule(const Call& call) { return drawType(call, DType::UInt64, shapeAttribute(call, "out_shape")); }

Value generate(const Call& call) {
  Generator generator = Generator::of(call.tensor(0));
  const Tensor bits = generator.draw(drawn(call).shape());
  return Value::tuple(std::vector{generator.tensor(), bits});
}

Type distributionRule(const Call& call) {
  const DType dtype = call.dtypeAttribute("out_dtype", call.commonDType(1, 2));
  require(dtype == DType::Float32 || dtype == DType::Float64, "out_dtype must be float32 or float64, but is ", dtype);
  requireSingle(call, 1, "argument 2");
  requireSingle(call, 2, "argument 3");
  return drawType(call, dtype, shapeAttribute(call, "out_shape"));
}

template <Wide T>
Value withNextKey(const Call& call, const Generator& generator, const std::vector<T>& values) {
  return Value::tuple(std::vector{generator.tensor(), tensorOf(drawn(call).dtype(), drawn(call).shape(), values)});
}

Value uniform(const Call& call) {
  Generator generator = Generator::of(call.tensor(0));
  const DType dtype = drawn(call).dtype();
  const auto low = elementAt<double>(call.tensor(1), 0);
  const double range = roundTo(dtype, elementAt<double>(call.tensor(2), 0) - low);
  std::vector<double> values = generator.drawFractions(drawn(call).shape(), dtype);
  for (double& value : values) value = roundTo(dtype, value * range) + low;
  return withNextKey(call, generator, values);
}

/// By the Box-Muller transform.
Value normal(const Call& call) {
  Generator generator = Generator::of(call.tensor(0));
  const auto mean = elementAt<double>(call.tensor(1), 0);
  const auto scale = elementAt<double>(call.tensor(2), 0);
  std::vector<double> values = generator.drawFractions(joinShapes({2}, drawn(call).shape()), drawn(call).dtype());
  const size_t count = values.size() / 2;
  for (size_t i = 0; i < count; ++i) {
    values[i] =
        std::sqrt(-2 * std::log(1 - values[i])) * std::sin(2 * std::numbers::pi * values[count + i]) * scale + mean;
  }
  values.resize(count);
  return withNextKey(call, generator, values);
}

Type multinomialRule(const Call& call) {
  const Shape& weights = call.shape(1);
  require(!weights.empty() && weights.back() != 0,
          "the probabilities must have an axis of classes, but their shape is ", weights);
  return drawType(call, DType::Int32, withExtent(weights, weights.size() - 1, call.extent("num_samples", 0)));
}

/// The running share of the weights, in float32 like TVM's, so that a draw near a boundary falls on the same side.
std::vector<float> cumulativeShares(std::span<const double> weights) {
  std::vector<float> shares;
  float total = 0;
  for (const double weight : weights) total += shares.emplace_back(weight > 0 ? static_cast<float>(weight) : 0);
  float running = 0;
  for (float& share : shares) share = running += share / total;
  return shares;
}

Value multinomial(const Call& call) {
  Generator generator = Generator::of(call.tensor(0));
  const std::vector<double> weights = elementsOf<double>(call.tensor(1));
  const std::vector<double> draws = generator.drawFractions(drawn(call).shape(), DType::Float32);
  const auto classes = static_cast<size_t>(call.shape(1).back());
  const auto samples = static_cast<size_t>(call.integer("num_samples"));
  std::vector<int64_t> choices;
  for (size_t first = 0; first < weights.size(); first += classes) {
    const std::vector<float> shares = cumulativeShares({weights.data() + first, classes});
    for (size_t sample = 0; sample < samples; ++sample) {
      const double draw = draws[choices.size()];
      const auto chosen = std::find_if(shares.begin(), shares.end(), [&](float share) { return share > draw; });
      choices.push_back(chosen == shares.end() ? 0 : chosen - shares.begin());
    }
  }
  return withNextKey(call, generator, choices);
}

}  // namespace

void addRandomOperators(Registry& registry) {
  const char* const distribution = "out_shape: int[]; out_dtype: dtype = ''";
  const Declaration rows[] = {
      {"random.threefry_split", "setting", traits::kRandom, "", splitRule, split},
      {"random.threefry_generate", "setting", traits::kRandom, "out_shape: int[]", generateRule, generate},
      {"random.uniform", "setting setting setting", traits::kRandom, distribution, distributionRule, uniform},
      {"random.normal", "setting setting setting", traits::kRandom, distribution, distributionRule, normal},
      {"random.multinomial", "setting data", traits::kRandom, "num_samples: int = 1", multinomialRule, multinomial},
  };
  declare(registry, rows);
}

}  // namespace relayscope
