// From TIR to bytecode.
#include <algorithm>

#include "core/backend/loops/evaluate/bytecode.h"
#include "core/backend/loops/scalar/index.h"

namespace relayscope::loops {
namespace {

using Instructions = std::vector<Instruction>;

Code codeOf(Scalar node) {
  const DType dtype = node->operands[0]->dtype;
  const bool single = dtype == DType::Float32;
  switch (node->op) {
    case Op::Add:
      return single ? Code::AddSingles : Code::Apply;
    case Op::Subtract:
      return single ? Code::SubtractSingles : Code::Apply;
    case Op::Multiply:
      return single ? Code::MultiplySingles : Code::Apply;
    case Op::Divide:
      return single ? Code::DivideSingles : Code::Apply;
    case Op::Maximum:
      return isFloat(dtype) ? Code::MaximumOfFloats : Code::Apply;
    case Op::Minimum:
      return isFloat(dtype) ? Code::MinimumOfFloats : Code::Apply;
    case Op::Less:
      return isSignedInteger(dtype) ? Code::LessWhole : Code::Apply;
    case Op::LessEqual:
      return isSignedInteger(dtype) ? Code::LessEqualWhole : Code::Apply;
    default:
      return node->op == Op::And ? Code::And : Code::Apply;
  }
}

class Compiler {
 public:
  Bytecode run(const Function& function) {
    levels_.emplace_back();
    for (const Function::Nest& nest : function.nests) compile(nest.statements);
    bytecode_.instructions = finishLevel();
    return std::move(bytecode_);
  }

 private:
  /// The function, or one of the loops that are open.
  struct Level {
    /// Indices that inner loops use.
    Instructions hoisted;
    Instructions body;
    /// The registers of those indices, and of the loop's variable.
    std::map<const Node*, uint32_t> registers;
  };

  Instructions& body() { return levels_.back().body; }

  uint32_t newRegister(Cell initial = {}) {
    bytecode_.registers.push_back(initial);
    return static_cast<uint32_t>(bytecode_.registers.size() - 1);
  }

  Instructions finishLevel() {
    Instructions code = std::move(levels_.back().hoisted);
    code.insert(code.end(), body().begin(), body().end());
    levels_.pop_back();
    return code;
  }

  /// The level of the innermost variable in an index.
  size_t levelOf(Scalar index) const {
    size_t level = 0;
    for (const Scalar operand : index->operands) level = std::max(level, levelOf(operand));
    while (index->op == Op::Variable && !levels_[level].registers.contains(index.node)) ++level;
    return level;
  }

  /// The register that holds the value once the code so far has run.
  uint32_t valueOf(Scalar node) {
    const size_t level = node->isIndex ? levelOf(node) : node->op == Op::Constant ? 0 : levels_.size() - 1;
    std::map<const Node*, uint32_t>& lasting = levels_[level].registers;
    if (const auto found = lasting.find(node.node); found != lasting.end()) return found->second;
    if (node->op == Op::Constant) return lasting[node.node] = newRegister(node->value);
    for (const auto& [other, held] : fresh_) {
      if (other.is(node)) return held;
    }
    const bool hoists = level + 1 < levels_.size();
    Instruction instruction = instructionFor(node);
    if (node->op != Op::IfThenElse) {
      instruction.to = newRegister();
      (hoists ? levels_[level].hoisted : body()).push_back(instruction);
    }
    if (hoists) return lasting[node.node] = instruction.to;
    fresh_.emplace_back(node, instruction.to);
    return instruction.to;
  }

  Instruction instructionFor(Scalar node) {
    const std::vector<Scalar>& operands = node->operands;
    if (node->op == Op::IfThenElse) return {Code::Move, choose(node)};
    if (node->op == Op::Load) return access(node, Code::LoadSingle, Code::Load);
    if (node->isIndex && node->op <= Op::Multiply) {
      LinearForm rest(node);
      const auto [term, factor] = *std::max_element(rest.terms.begin(), rest.terms.end(), [&](auto left, auto right) {
        return levelOf(left.first) < levelOf(right.first);
      });
      rest.add(term, -factor);
      if (!term.is(node)) return {Code::AddMultiple, 0, valueOf(rest.toScalar()), valueOf(term), factor};
    }
    return {codeOf(node), 0, valueOf(operands[0]), valueOf(operands.back()), 0, node.node};
  }

  Instruction access(Scalar element, Code single, Code other) {
    return {.code = element->dtype == DType::Float32 ? single : other,
            .a = valueOf(element->operands[0]),
            .number = static_cast<int64_t>(element->array->slot)};
  }

  /// Gives its place, for land().
  size_t jump(Code code, uint32_t condition = 0) {
    body().push_back({.code = code, .a = condition});
    return body().size() - 1;
  }

  void land(size_t jump) { body()[jump].number = static_cast<int64_t>(body().size() - jump - 1); }

  uint32_t choose(Scalar node) {
    const uint32_t result = newRegister();
    const auto branch = [&](Scalar value) {
      const size_t known = fresh_.size();
      const uint32_t held = valueOf(value);
      body().push_back({Code::Move, result, held});
      fresh_.resize(known);
    };
    const size_t toOtherwise = jump(Code::JumpUnless, valueOf(node->operands[0]));
    branch(node->operands[1]);
    const size_t toEnd = jump(Code::Jump);
    land(toOtherwise);
    branch(node->operands[2]);
    land(toEnd);
    return result;
  }

  void compile(const std::vector<Statement>& statements) {
    for (const Statement& statement : statements) {
      fresh_.clear();
      if (statement.kind == Statement::Kind::For) {
        compileLoop(statement);
      } else if (statement.kind == Statement::Kind::If) {
        const size_t toEnd = jump(Code::JumpUnless, valueOf(statement.value));
        compile(statement.body);
        land(toEnd);
      } else if (statement.kind == Statement::Kind::Store) {
        Instruction store = access(statement.target, Code::StoreSingle, Code::Store);
        store.b = valueOf(statement.value);
        body().push_back(store);
      } else {
        body().push_back({.code = Code::Call, .number = std::ssize(bytecode_.calls)});
        bytecode_.calls.push_back(statement.external);
      }
    }
  }

  void compileLoop(const Statement& loop) {
    if (loop.loop.extent() == 0) return;
    if (std::optional<ProductNest> nest = matchProducts(loop)) {
      const Instruction products{Code::Products, valueOf(nest->operands[0].first), valueOf(nest->operands[1].first),
                                 valueOf(nest->operands[2].first), std::ssize(bytecode_.products)};
      body().push_back(products);
      bytecode_.products.push_back(std::move(*nest));
      return;
    }
    ScalarPool& pool = *loop.loop.variable->pool;
    const uint32_t counter = newRegister();
    const uint32_t zero = valueOf(pool.index(0));
    const uint32_t extent = valueOf(pool.index(loop.loop.extent()));
    levels_.emplace_back().registers[loop.loop.variable.node] = counter;
    compile(loop.body);
    const Instructions inner = finishLevel();
    body().push_back({Code::Move, counter, zero});
    body().insert(body().end(), inner.begin(), inner.end());
    body().push_back({Code::Repeat, counter, extent, 0, -std::ssize(inner) - 1});
  }

  Bytecode bytecode_;
  std::vector<Level> levels_;
  /// What the statement has computed so far, on the branch that is being compiled.
  std::vector<std::pair<Scalar, uint32_t>> fresh_;
};

}  // namespace

Bytecode compileFunction(const Function& function) { return Compiler().run(function); }

}  // namespace relayscope::loops
