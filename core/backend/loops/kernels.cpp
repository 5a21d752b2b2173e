#include "core/backend/loops/kernels.h"

#include <algorithm>
#include <cctype>

#include "core/backend/loops/evaluate/bytecode.h"
#include "core/backend/loops/lower.h"
#include "core/base/suggest.h"

namespace relayscope::loops {
namespace {

constexpr size_t kLongestName = 80;

void nameKernels(const Program& program, std::vector<ModelKernel>& kernels) {
  std::map<std::string, size_t> uses;
  for (ModelKernel& kernel : kernels) {
    std::string name = "fused";
    for (const NodeId member : kernel.nodes.members) {
      if (program.expr(member).kind == ExprKind::Call) name += "_" + program.expr(member).symbol;
    }
    name.resize(std::min(name.size(), kLongestName));
    std::replace_if(name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    kernel.name = name;
    for (size_t& count = uses[name]; uses[kernel.name]++ > 0;) kernel.name = concat(name, "_", count - 1);
  }
}

/// About the kernel's inputs, given those about all nodes.
std::vector<Deduction> deductionsOf(const ModelKernel& kernel, const std::vector<Deduction>& known) {
  std::vector<Deduction> deductions;
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    const Deduction& given = known[kernel.arguments[i]];
    const Type& declared = known[kernel.nodes.inputs[i]].type;
    deductions.push_back({typesAgree(given.type, declared) ? refine(given.type, declared) : given.type, given.value});
  }
  return deductions;
}

KernelRequest requestWith(const Model& model, const ModelKernel& kernel, const std::vector<Deduction>& deductions) {
  KernelRequest request = requestFor(model.program(), kernel.nodes, [](NodeId) { return true; });
  for (size_t i = 0; i < deductions.size(); ++i) static_cast<Deduction&>(request.inputs[i]) = deductions[i];
  return request;
}

/// An extent may follow from values, as after `nonzero` or in a loop, and then only the run's tensors tell it.
std::vector<Deduction> deductionsInRun(const Model& model, const ModelKernel& kernel, const RunShapes& run) {
  std::vector<Deduction> deductions = deductionsOf(kernel, run.deductions);
  KernelRequest request = requestWith(model, kernel, deductions);
  if (!deduceMembers(request)) return deductions;
  for (size_t m = 0; m < request.members.size(); ++m) {
    const std::vector<Deduction> met = run.operandsOf(kernel.nodes.members[m]);
    const std::vector<size_t>& places = request.members[m].operands;
    for (size_t i = 0; i < std::min(met.size(), places.size()); ++i) {
      if (places[i] < deductions.size()) deductions[places[i]] = met[i];
    }
  }
  return deductions;
}

/// Fails if the deductions about its inputs leave an extent open, with `advice` if it is one of theirs.
Compute lowerKernel(const Model& model, const ModelKernel& kernel, const std::vector<Deduction>& deductions,
                    std::string_view advice) {
  const Program& program = model.program();
  KernelRequest request = requestWith(model, kernel, deductions);
  const std::optional<size_t> open = deduceMembers(request);
  if (!open) return lowerRequest(request);
  const bool isInput = *open < deductions.size();
  const NodeId obstacle = isInput ? kernel.nodes.inputs[*open] : kernel.nodes.members[*open - deductions.size()];
  const ExprNode& expr = program.expr(obstacle);
  const bool isCall = expr.kind == ExprKind::Call;
  if (isCall && expr.op == nullptr) fail(ErrorCode::Operator, expr.symbol, " cannot be run here");
  const Type& type = request.at(*open).type;
  fail(ErrorCode::Type, "loops need fixed extents, but ", model.layers().subject(obstacle),
       type.isUnknown() ? " has no known type" : concat(" is ", type), ". ",
       isInput ? advice : "Its shape depends on values");
}

void addInputs(const std::string& name, const Type& type, const Value& value, std::vector<KernelInput>& inputs) {
  if (type.isTensor()) inputs.push_back({nullptr, name.empty() ? std::nullopt : std::optional(name), value.tensor()});
  for (size_t i = 0; i < type.parts().size(); ++i) {
    addInputs(concat(name, ".", i), type.parts()[i], value ? value.fields()[i] : value, inputs);
  }
}

std::vector<KernelInput> inputsOf(const Model& model, const ModelKernel& kernel,
                                  const std::vector<Deduction>& deductions, const Compute& compute) {
  std::vector<KernelInput> inputs;
  for (size_t i = 0; i < deductions.size(); ++i) {
    const auto bound = model.bindings().find(kernel.arguments[i]);
    const Value& value = bound != model.bindings().end() ? bound->second.value : deductions[i].value;
    addInputs(model.names().nameOf(kernel.arguments[i]), deductions[i].type, value, inputs);
  }
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i].array = compute.inputs[i];
  std::erase_if(inputs, [](const KernelInput& input) { return static_cast<bool>(input.array->literal); });
  return inputs;
}

Tensor tensorFor(const KernelInput& input, const NamedValues& given) {
  const Type type = Type::tensor(input.array->dtype, input.array->shape);
  for (const auto& [name, value] : given) {
    if (name != input.array->name) continue;
    if (!value.hasType(type)) fail(ErrorCode::Binding, name, " is ", type, ", but is given ", value.type());
    return value.tensor();
  }
  if (!input.value || !Value(input.value).hasType(type)) {
    fail(ErrorCode::MissingValue, "no value for ", input.array->name, ", which is ", input.source.value_or(""),
         " in the model");
  }
  return input.value;
}

}  // namespace

std::vector<ModelKernel> findKernels(const Model& model) {
  const Program& program = model.program();
  std::vector<ModelKernel> kernels;
  std::map<NodeId, size_t> kernelOf;
  for (const auto& entry : program.routines) {
    std::optional<KernelNodes> nodes = KernelNodes::ofFunction(program, entry.first);
    if (!nodes || nodes->members.empty()) continue;
    kernelOf[entry.first] = kernels.size();
    kernels.push_back({{}, std::move(*nodes), {}, {}});
  }
  for (const NodeId id : model.names().listed()) {
    const Program::Node& node = program.nodes[id];
    if (program.expr(id).kind == ExprKind::Call && !kernelOf.contains(node.function)) {
      kernels.push_back({{}, KernelNodes::ofCall(program, id), {}, {}});
    } else if (program.expr(id).kind == ExprKind::Apply && kernelOf.contains(node.arguments[0])) {
      kernels[kernelOf[node.arguments[0]]].callers.push_back(id);
    }
  }
  std::map<uint32_t, ModelKernel*> byPosition;
  for (ModelKernel& kernel : kernels) {
    kernel.arguments = kernel.nodes.inputs;
    byPosition[model.names().indexOf(kernel.callers.empty() ? kernel.nodes.members[0] : kernel.callers[0])] = &kernel;
    if (kernel.callers.size() != 1) continue;
    const std::vector<NodeId>& given = program.nodes[kernel.callers[0]].arguments;
    std::copy_n(given.begin() + 1, std::min(given.size() - 1, kernel.arguments.size()), kernel.arguments.begin());
  }
  std::vector<ModelKernel> ordered;
  ordered.reserve(kernels.size());
  for (const auto& entry : byPosition) ordered.push_back(std::move(*entry.second));
  nameKernels(program, ordered);
  return ordered;
}

ModelKernel findKernel(const Model& model, const std::string& name) {
  std::vector<std::string> names;
  for (ModelKernel& kernel : findKernels(model)) {
    if (kernel.name == name) return std::move(kernel);
    names.push_back(kernel.name);
  }
  const std::string advice = didYouMean(name, names);
  fail(ErrorCode::Name, "no kernel is named \"", name, "\"",
       advice.empty() ? "; the model has " + listSome(names) : advice);
}

KernelListings listKernel(const Model& model, const ModelKernel& kernel, const RunShapes* run) {
  try {
    const bool hasRun = run != nullptr;
    const std::vector<Deduction> deductions =
        hasRun ? deductionsInRun(model, kernel, *run) : deductionsOf(kernel, model.deductions());
    const std::string_view advice = hasRun ? "The run did not come to this kernel"
                                           : "Pin the shapes of the model's inputs, or run it and lower the run";
    KernelListings shown{.compute = lowerKernel(model, kernel, deductions, advice)};
    shown.inputs = inputsOf(model, kernel, deductions, shown.compute);
    for (const Stage& stage : shown.compute.stages) {
      if (stage.external) shown.externalCalls.push_back(stage);
    }
    shown.listings.push_back(printCompute(shown.compute));
    for (const LoweringStep step : {LoweringStep::Plain, LoweringStep::Inlined, LoweringStep::Scheduled}) {
      shown.listings.push_back(printFunction(buildFunction({shown.compute, step}), kernel.name));
    }
    return shown;
  } catch (const Error& error) {
    if (error.code == ErrorCode::Internal) throw;
    return {.note = error.message};
  }
}

ScheduledKernel::ScheduledKernel(const Model& model, const ModelKernel& kernel, LoweringStep from,
                                 const std::vector<ScheduleChange>& changes)
    : name(kernel.name),
      scheduled(
          lowerKernel(model, kernel, deductionsOf(kernel, model.deductions()), "Pin the shapes of the model's inputs"),
          from),
      inputs(inputsOf(model, kernel, deductionsOf(kernel, model.deductions()), scheduled.compute)) {
  for (const ScheduleChange& change : changes) scheduled.apply(change);
}

Listing ScheduledKernel::listing() const { return printFunction(buildFunction(scheduled), name); }

std::vector<Tensor> ScheduledKernel::run(const NamedValues& given) const {
  std::vector<Tensor> tensors;
  auto input = inputs.begin();
  for (const Array* array : scheduled.compute.inputs) {
    tensors.push_back(array->literal ? array->literal : tensorFor(*input++, given));
  }
  return Executable(buildFunction(scheduled)).run(tensors);
}

}  // namespace relayscope::loops
