#include "core/backend/loops/evaluate/products.h"

#include <algorithm>
#include <cstring>

#include "core/backend/loops/scalar/arithmetic.h"
#include "core/backend/loops/scalar/index.h"

namespace relayscope::loops {
namespace {

/// Bounds the tables of offsets. Of a longer reduction, the inner loops are matched.
constexpr double kMostSteps = 1 << 16;

int64_t valueAt(Scalar index, const Indices& variables, const std::vector<int64_t>& values) {
  for (size_t i = 0; i < variables.size(); ++i) {
    if (index.is(variables[i])) return values[i];
  }
  if (index->op == Op::Constant) return index->value.whole;
  const Cell left{valueAt(index->operands[0], variables, values)};
  return applyOperation(*index.node, left, {valueAt(index->operands[1], variables, values)}).whole;
}

/// Nothing unless each term of the index is the lane, or depends on the reduction alone, or on neither.
std::optional<ProductNest::Operand> matchOperand(Scalar element, const Indices& reduced, Scalar lane) {
  LinearForm outer(element->operands[0]);
  LinearForm inner(element->pool->index(0));
  ProductNest::Operand operand{element->array, {}};
  for (const auto& [term, factor] : LinearForm(outer).terms) {
    const Indices variables = findAll(term, Op::Variable);
    const auto isReduced = [&](Scalar variable) {
      return std::any_of(reduced.begin(), reduced.end(), [&](Scalar other) { return other.is(variable); });
    };
    if (term.is(lane)) {
      operand.laneStride = factor;
    } else if (std::all_of(variables.begin(), variables.end(), isReduced)) {
      inner.add(term, factor);
    } else if (std::any_of(variables.begin(), variables.end(),
                           [&](Scalar each) { return each.is(lane) || isReduced(each); })) {
      return std::nullopt;
    } else {
      continue;
    }
    outer.add(term, -factor);
  }
  operand.first = outer.toScalar();
  const Shape extents = extentsOf(reduced);
  std::vector<int64_t> step(extents.size());
  do {
    int64_t offset = 0;
    for (const auto& [term, factor] : inner.terms) offset += valueAt(term, reduced, step) * factor;
    operand.offsets.push_back(static_cast<int32_t>(offset));
  } while (nextIndex(step, extents));
  const int64_t reach = lane.node != nullptr ? operand.laneStride * lane->high : 0;
  const auto [least, greatest] = std::minmax_element(operand.offsets.begin(), operand.offsets.end());
  operand.least = *least + std::min<int64_t>(reach, 0);
  operand.greatest = *greatest + std::max<int64_t>(reach, 0);
  return operand;
}

template <class T>
struct Run {
  using Four [[gnu::vector_size(4 * sizeof(T))]] = T;

  struct Factor {
    const T* first;
    ptrdiff_t stride;
    const int32_t* offsets;
  };

  static Factor factorOf(const ProductNest::Operand& operand, const uint8_t* first) {
    return {reinterpret_cast<const T*>(first), static_cast<ptrdiff_t>(operand.laneStride), operand.offsets.data()};
  }

  [[gnu::always_inline]] static Four gather(const T* first, ptrdiff_t stride) {
    if (stride == 0) return Four{*first, *first, *first, *first};
    if (stride != 1) return Four{first[0], first[stride], first[2 * stride], first[3 * stride]};
    Four four;
    std::memcpy(&four, first, sizeof four);
    return four;
  }

  /// Eight lanes, as four from `low` and four from `high`. Those may overlap, since all are read before any is written.
  void addLanes(ptrdiff_t low, ptrdiff_t high) const {
    Four lows = gather(sums + low * stride, stride);
    Four highs = gather(sums + high * stride, stride);
    for (size_t step = 0; step < steps; ++step) {
      const T* x = a.first + a.offsets[step];
      const T* y = b.first + b.offsets[step];
      lows += gather(x + low * a.stride, a.stride) * gather(y + low * b.stride, b.stride);
      highs += gather(x + high * a.stride, a.stride) * gather(y + high * b.stride, b.stride);
    }
    for (int i = 0; i < 4; ++i) {
      sums[(low + i) * stride] = lows[i];
      sums[(high + i) * stride] = highs[i];
    }
  }

  void addLane(ptrdiff_t lane) const {
    T sum = sums[lane * stride];
    for (size_t step = 0; step < steps; ++step) {
      sum += a.first[a.offsets[step] + lane * a.stride] * b.first[b.offsets[step] + lane * b.stride];
    }
    sums[lane * stride] = sum;
  }

  static void all(const ProductNest& nest, const std::array<uint8_t*, 3>& firsts) {
    const auto& [c, a, b] = nest.operands;
    const Run run{reinterpret_cast<T*>(firsts[0]), static_cast<ptrdiff_t>(c.laneStride), factorOf(a, firsts[1]),
                  factorOf(b, firsts[2]), a.offsets.size()};
    const auto lanes = static_cast<ptrdiff_t>(nest.lanes);
    ptrdiff_t lane = 0;
    for (; lane + 4 <= lanes; lane = std::min(lane + 8, lanes)) run.addLanes(lane, std::min(lane + 4, lanes - 4));
    for (; lane < lanes; ++lane) run.addLane(lane);
  }

  T* sums;
  ptrdiff_t stride;
  Factor a;
  Factor b;
  size_t steps;
};

}  // namespace

std::optional<ProductNest> matchProducts(const Statement& loop) {
  Indices reduced;
  Scalar lane;
  double steps = 1;
  const Statement* inner = &loop;
  for (; inner->kind == Statement::Kind::For; inner = inner->body.data()) {
    if (inner->body.size() != 1 || lane.node != nullptr || inner->loop.extent() == 0) return std::nullopt;
    if (inner->loop.reduces) steps *= static_cast<double>(inner->loop.extent());
    (inner->loop.reduces ? reduced.emplace_back() : lane) = inner->loop.variable;
  }
  if (inner->kind != Statement::Kind::Store || steps > kMostSteps) return std::nullopt;
  const Scalar sum = inner->value;
  if (sum->dtype != DType::Float32 && sum->dtype != DType::Int32) return std::nullopt;
  if (sum->op != Op::Add || !sum->operands[0].is(inner->target) || sum->operands[1]->op != Op::Multiply)
    return std::nullopt;
  const std::vector<Scalar>& factors = sum->operands[1]->operands;
  ProductNest nest{{}, lane.node != nullptr ? static_cast<size_t>(lane->value.whole) : 1};
  for (size_t i = 0; i < nest.operands.size(); ++i) {
    const Scalar element = i == 0 ? inner->target : factors[i - 1];
    std::optional<ProductNest::Operand> operand;
    if (element->op == Op::Load) operand = matchOperand(element, i == 0 ? Indices{} : reduced, lane);
    if (!operand) return std::nullopt;
    nest.operands[i] = std::move(*operand);
  }
  return nest;
}

void runProducts(const ProductNest& nest, const std::array<uint8_t*, 3>& firsts) {
  nest.operands[0].array->dtype == DType::Float32 ? Run<float>::all(nest, firsts) : Run<uint32_t>::all(nest, firsts);
}

}  // namespace relayscope::loops
