#include "core/compare/matching/work.h"

#include <algorithm>

#include "core/ops/operators.h"

namespace relayscope::compare {
namespace {

using Words = std::vector<std::string>;

void insert(Words& words, std::string_view word) {
  words.emplace(std::upper_bound(words.begin(), words.end(), word), word);
}

/// How many of `words` are not in `others`, counting repeats.
size_t surplus(const Words& words, const Words& others) {
  Words rest;
  std::set_difference(words.begin(), words.end(), others.begin(), others.end(), std::back_inserter(rest));
  return rest.size();
}

size_t gap(const Words& left, const Words& right) { return surplus(left, right) + surplus(right, left); }

/// The word that the variants of a function share, or else its name without a namespace.
std::string_view functionOf(const Operator& op) {
  switch (op.traits.computation) {
    case Computation::Clamp:
      return "clamp";
    case Computation::Mean:
      return "mean";
    case Computation::Exp:
      return "exp";
    case Computation::Erf:
      return "erf";
    case Computation::Tanh:
      return "tanh";
    case Computation::Softmax:
      return "softmax";
    default:
      break;
  }
  if (is(&op, Family::Pooling) && is(&op, Computation::Maximum)) return "max_pool";
  return std::string_view(op.name).substr(op.name.rfind('.') + 1);
}

/// As SimplifyInference writes it.
void addNormalization(Work& work, const Operator* op) {
  for (const char* word : {"multiply", "add"}) insert(work.arithmetic, word);
  if (is(op, CostRule::GivenStatistics)) return;
  for (const char* word : {"add", "add", "sqrt", "multiply"}) insert(work.arithmetic, word);
  for (const char* word : {"mean", "variance"}) insert(work.functions, word);
}

void addOperator(Work& work, const Operator* op) {
  insert(work.operators, op->name);
  work.permutes = work.permutes || is(op, AxisRule::Permuted, AxisRule::Relaid);
  // Splitting, tiling and reversing are copies too, but no pass adds or removes them.
  if (is(op, Computation::Cast, Computation::Negate) || (is(op, Computation::Copy) && !is(op, AxisRule::Kept))) return;
  const bool isLowered = is(op, Dialect::Qnn) || (is(op, Dialect::Onnx) && !is(op, Family::Pooling));
  work.isComposite = work.isComposite || isLowered || op->name == "nn.l2_normalize";

  const bool transformsWeights = op->operands.find(OperandRole::Weight) == 0;
  if (transformsWeights || is(op, Family::Quantization)) return;
  if (is(op, Family::Convolution)) return insert(work.products, "convolution");
  if (is(op, CostRule::Product)) return insert(work.products, "product");
  if (is(op, Computation::Standardize)) return addNormalization(work, op);
  if (is(op, Computation::Add, Computation::Subtract)) return insert(work.arithmetic, "add");
  if (is(op, Computation::Multiply, Computation::Divide)) return insert(work.arithmetic, "multiply");
  if (is(op, Computation::Sqrt, Computation::Rsqrt)) return insert(work.arithmetic, "sqrt");
  if (is(op, Computation::Pad)) return insert(work.arithmetic, "pad");
  insert(work.functions, functionOf(*op));
}

/// The longest operator whose name, with underscores for its dots, begins `text`.
const Operator* operatorAt(std::string_view text) {
  constexpr size_t kLongestName = 64;
  const Operator* found = nullptr;
  for (size_t end = 0; end <= std::min(text.size(), kLongestName); ++end) {
    if (end < text.size() && text[end] != '_') continue;
    std::string name(text.substr(0, end));
    // Its first one or two words may be a namespace.
    for (size_t dots = 0, next = 0; dots <= 2; ++dots) {
      if (const Operator* op = operators().find(name)) found = op;
      next = name.find('_', next);
      if (next == std::string::npos) break;
      name[next] = '.';
    }
  }
  return found;
}

}  // namespace

Work Work::ofKernel(std::string_view name) {
  constexpr std::string_view kFused = "fused_";
  constexpr size_t kShortestHash = 12;
  Work work;
  if (name.ends_with("nop")) addOperator(work, relayscope::operators().find("reshape"));
  const size_t start = name.find(kFused);
  if (start == std::string_view::npos) {
    // Another compiler's kernel, which is named after that compiler.
    work.isTruncated = work.operators.empty();
    return work;
  }
  for (name.remove_prefix(start + kFused.size()); !name.empty();) {
    const Operator* op = operatorAt(name);
    const std::string_view word = name.substr(0, op == nullptr ? name.find('_') : op->name.size());
    if (op != nullptr) addOperator(work, op);
    if (word.size() >= kShortestHash && word.find_first_not_of("0123456789abcdef") == std::string_view::npos)
      work.isTruncated = true;
    name.remove_prefix(std::min(name.size(), word.size() + 1));
  }
  return work;
}

Work Work::of(const ExprNode& node) {
  Work work;
  if (node.op != nullptr) {
    addOperator(work, node.op);
  } else if (node.kind == ExprKind::Call) {
    work.functions = work.operators = {node.symbol};
  }
  return work;
}

void Work::add(const Work& other) {
  for (const auto words : {&Work::products, &Work::functions, &Work::arithmetic, &Work::operators}) {
    for (const std::string& word : other.*words) insert(this->*words, word);
  }
  permutes = permutes || other.permutes;
  isComposite = isComposite || other.isComposite;
  isTruncated = isTruncated || other.isTruncated;
}

WorkDistance distanceBetween(const Work& ours, const Work& theirs) {
  // What one side alone has is no surprise if the other hides some of its work.
  const size_t onlyOurs = surplus(ours.functions, theirs.functions);
  const size_t onlyTheirs = surplus(theirs.functions, ours.functions);
  const bool hidesOurs = theirs.isTruncated || (theirs.isComposite && !ours.isComposite);
  const bool hidesTheirs = ours.isComposite && !theirs.isComposite;
  return {
      .products = theirs.isTruncated && theirs.products.empty() ? 0 : gap(ours.products, theirs.products),
      .functions = (hidesOurs ? 0 : onlyOurs) + (hidesTheirs ? 0 : onlyTheirs),
      .arithmetic =
          gap(ours.arithmetic, theirs.arithmetic) + (hidesOurs ? onlyOurs : 0) + (hidesTheirs ? onlyTheirs : 0),
      .operators = gap(ours.operators, theirs.operators),
  };
}

bool isSameWork(const Work& ours, const Work& theirs) {
  if (theirs.isTruncated || ours.operators.empty()) return false;
  if (ours.operators == theirs.operators) return true;
  return !ours.isTrivial() && !ours.isComposite && !theirs.isComposite && ours.products == theirs.products &&
         ours.functions == theirs.functions && ours.arithmetic == theirs.arithmetic;
}

}  // namespace relayscope::compare
