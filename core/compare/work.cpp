#include "core/compare/work.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/compare/side.h"
#include "core/ops/operators.h"

namespace relayscope::compare {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kMoves =
    "reshape reshape_like contrib_reverse_reshape squeeze expand_dims nn.batch_flatten transpose layout_transform copy"
    " cast cast_like broadcast_to nn.dropout negative annotation.stop_fusion annotation.cast_hint device_copy "
    "on_device";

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

void addOperator(Work& work, std::string_view name) {
  insert(work.operators, name);
  if (text::isListed(name, kMoves)) return;
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const bool isLowered = name.starts_with("qnn.") || (name.starts_with("onnx.") && !has("_pool"));
  const bool isNorm = text::isListed(name, "nn.layer_norm nn.instance_norm nn.group_norm");
  work.isComposite = work.isComposite || isLowered || name == "nn.l2_normalize";
  const std::string_view bare = name.substr(name.rfind('.') + 1);

  if (has("weight_transform") || has("quantize")) return;
  if (has("conv")) return insert(work.products, "convolution");
  if ((has("dense") && !has("sparse")) || has("matmul")) return insert(work.products, "product");
  if (isNorm || name == "nn.batch_norm") {
    // As SimplifyInference writes them.
    for (const char* word : {"multiply", "add"}) insert(work.arithmetic, word);
    if (!isNorm) return;
    for (const char* word : {"add", "add", "sqrt", "multiply"}) insert(work.arithmetic, word);
    for (const char* word : {"mean", "variance"}) insert(work.functions, word);
    return;
  }
  if (text::isListed(bare, "add subtract bias_add")) return insert(work.arithmetic, "add");
  if (text::isListed(bare, "multiply mul divide") || has("fixed_point")) return insert(work.arithmetic, "multiply");
  if (text::isListed(bare, "sqrt rsqrt")) return insert(work.arithmetic, "sqrt");
  if (bare == "pad") return insert(work.arithmetic, "pad");
  if (text::isListed(bare, "relu clip")) return insert(work.functions, "clamp");
  if (has("avg_pool")) return insert(work.functions, "mean");
  if (has("max_pool")) return insert(work.functions, "max_pool");
  insert(work.functions, bare.starts_with("fast_") ? bare.substr(std::string_view("fast_").size()) : bare);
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
  if (name.ends_with("nop")) addOperator(work, "reshape");
  const size_t start = name.find(kFused);
  if (start == std::string_view::npos) {
    // Another compiler's kernel, which is named after that compiler.
    work.isTruncated = work.operators.empty();
    return work;
  }
  for (name.remove_prefix(start + kFused.size()); !name.empty();) {
    const Operator* op = operatorAt(name);
    const std::string_view word = name.substr(0, op == nullptr ? name.find('_') : op->name.size());
    if (op != nullptr) addOperator(work, op->name);
    if (word.size() >= kShortestHash && word.find_first_not_of("0123456789abcdef") == std::string_view::npos)
      work.isTruncated = true;
    name.remove_prefix(std::min(name.size(), word.size() + 1));
  }
  return work;
}

Work Work::of(const ExprNode& node) {
  Work work;
  if (node.kind == ExprKind::Call) addOperator(work, node.symbol);
  return work;
}

void Work::add(const Work& other) {
  for (const auto words : {&Work::products, &Work::functions, &Work::arithmetic, &Work::operators}) {
    for (const std::string& word : other.*words) insert(this->*words, word);
  }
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
