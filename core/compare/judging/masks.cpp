#include "core/compare/judging/masks.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/scan.h"
#include "core/compare/judging/words.h"

namespace relayscope::compare {
namespace {

/// Its exponential is nothing beside 1, even in float64. Swin's masks hold -100.
constexpr double kMasked = -50;

bool saturates(const Operator* op) {
  return is(op, Computation::Softmax, Computation::Exp, Computation::Sigmoid, Computation::Tanh);
}

bool carries(const ExprNode& expr) {
  return expr.kind != ExprKind::Call || is(expr.op, Family::Identity, Family::Movement, Family::Indexing) ||
         is(expr.op, Computation::Fill, Computation::Add, Computation::Subtract, Computation::Multiply,
            Computation::Divide, Computation::Negate, Computation::Clamp, Computation::Maximum, Computation::Minimum);
}

/// Whether the user learns no more than where the mask is, or only shows it.
bool isIndifferent(const Side& side, NodeId user) {
  const Operator* op = side.expr(user).op;
  const Type& type = side.typeOf(user);
  if (op == nullptr) return side.expr(user).kind == ExprKind::Tuple && side[user].users.empty();
  return op->reads == Reads::Types || (type.isTensor() && type.dtype() == DType::Bool);
}

bool statesLargeNumber(const Side& side, NodeId id) {
  const Tensor tensor = side.typeOf(id).isTensor() && side.has(id) ? side.leaf(id, 0) : Tensor();
  return tensor && (findLargeValues(tensor, -kMasked).count > 0 || countNonFinite(tensor).infinities > 0);
}

/// A copy of a row-major tensor, cut into runs of `length` elements, of which these are zeros.
Tensor withZeros(const Tensor& tensor, const std::vector<size_t>& runs, size_t length) {
  Tensor copy = Tensor::fromBytes(tensor.dtype(), tensor.shape(), tensor.bytes());
  const size_t bytes = length * bytesPerElement(tensor.dtype());
  for (const size_t run : runs) std::fill_n(copy.data() + run * bytes, bytes, 0);
  return copy;
}

}  // namespace

Masks::Masks(const Side& side) : side_(side), isMask_(side.size()) {
  for (auto id = side.order().rbegin(); id != side.order().rend(); ++id) {
    const auto ends = [&](NodeId user) {
      return saturates(side.expr(user).op) || (isMask_[user] && carries(side.expr(user)) && side[user].computable);
    };
    const std::vector<NodeId>& users = side[*id].users;
    isMask_[*id] = std::ranges::any_of(users, ends) &&
                   std::ranges::all_of(users, [&](NodeId user) { return ends(user) || isIndifferent(side, user); });
  }
  // Scores may be as low by themselves, as distances and log-likelihoods are. A mask's number is stated somewhere.
  for (const NodeId id : side.order()) {
    if (!isMask_[id]) continue;
    const std::vector<NodeId>& inputs = side[id].inputs;
    const auto isMask = [&](NodeId input) { return static_cast<bool>(isMask_[input]); };
    isMask_[id] =
        inputs.empty() ? statesLargeNumber(side, id) : carries(side.expr(id)) && std::ranges::any_of(inputs, isMask);
  }
}

std::string Masks::clear(NodeId id, Tensor& ours, Tensor& theirs) const {
  if (!isMask_[id] || !isFloat(ours.dtype())) return "";
  // A factor may get its sign from the mask that it multiplies.
  const bool isFactor = ours.size() == 1 && side_[id].inputs.empty();
  const auto isMasked = [&](double left, double right) {
    return (left <= kMasked && right <= kMasked) || (isFactor && -left <= kMasked && -right <= kMasked);
  };
  std::vector<size_t> masked;
  std::string note;
  forEachPair<double>(ours, theirs, [&](size_t index, double left, double right) {
    if (!isMasked(left, right)) return;
    masked.push_back(index);
    if (note.empty() && left != right && !(std::abs(left - right) < std::min(std::abs(left), std::abs(right)) / 100))
      note = concat("masks hold ", brief(left), " here and ", brief(right), " there");
  });
  if (masked.empty()) return "";
  ours = withZeros(ours, masked, 1);
  theirs = withZeros(theirs, masked, 1);
  return note;
}

void Masks::clearPadding(Tensor& ours, Tensor& theirs) const {
  for (const NodeId id : side_.plan().program().parameters) {
    // A padding mask has its ones where an attention mask has zeros.
    const auto says = [&](const char* word) { return side_.nameOf(id).find(word) != std::string::npos; };
    if (!says("mask") || says("pad") || !side_.has(id)) continue;
    const Tensor mask = side_.leaf(id, 0);
    if (!mask || isFloat(mask.dtype()) || mask.size() == 0 || mask.rank() >= ours.rank()) continue;
    if (!std::equal(mask.shape().begin(), mask.shape().end(), ours.shape().begin())) continue;
    const std::vector<double> flags = elementsOf<double>(mask.rowMajor());
    std::vector<size_t> padding;
    for (size_t position = 0; position < flags.size(); ++position) {
      if (flags[position] == 0) padding.push_back(position);
    }
    if (padding.size() == flags.size()) continue;
    ours = withZeros(ours, padding, ours.size() / mask.size());
    theirs = withZeros(theirs, padding, theirs.size() / mask.size());
  }
}

}  // namespace relayscope::compare
