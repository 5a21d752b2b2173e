// Turns inputs and initializers into variables, and pins symbolic dimensions.
#include "core/import/onnx/parameters.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/base/limits.h"
#include "core/base/suggest.h"
#include "core/import/onnx/read/tensors.h"

namespace relayscope::onnx {
namespace {

/// Operators whose inputs after the first are settings, which need not be int64.
bool takesSettings(std::string_view opType) {
  return text::isListed(opType, "Clip CumProd CumSum Dropout OneHot Pad Pow Resize Slice Upsample");
}

bool isShortList(const Shape& shape) {
  return shape.empty() || (shape.size() == 1 && shape[0] <= 2 * int64_t{limits::kRank});
}

}  // namespace

Type declaredType(const ValueInfoProto& info) {
  const std::optional<DType> dtype = dtypeOf(info.elementType);
  if (!dtype || !info.shape) return {};
  const auto& names = info.extentNames;
  const bool named = std::ranges::any_of(names, [](const std::string& name) { return !name.empty(); });
  return Type::tensor(*dtype, *info.shape, named ? names : std::vector<std::string>());
}

Parameters::Parameters(const ModelProto& model, const OnnxOptions& options, Defaults defaults, Builder& builder)
    : model_(model),
      options_(options),
      builder_(builder),
      pinnedExtents_(options.namedExtents),
      opensDefaults_(defaults == Defaults::Open) {
  findSettings();
  findDefaults();
  collectPins();
}

void Parameters::findSettings() {
  for (const GraphProto* graph : model_.allGraphs()) {
    for (const NodeProto& node : graph->nodes) {
      if (node.inputs.size() < 2) continue;
      if (takesSettings(node.opType)) settings_.insert(node.inputs.begin() + 1, node.inputs.end());
    }
  }
}

void Parameters::findDefaults() {
  std::map<std::string_view, const ValueInfoProto*> inputs;
  for (const ValueInfoProto& input : model_.graph.inputs) inputs.emplace(input.name, &input);
  for (const TensorProto& initializer : model_.graph.initializers) {
    if (inputs.contains(initializer.name)) defaults_.emplace(&initializer, inputs[initializer.name]);
  }
  // Before IR version 4 every initializer had to be listed as an input, so that said nothing.
  listsAll_ = defaults_.size() > 1 && defaults_.size() == model_.graph.initializers.size();
  if (listsAll_ && (model_.irVersion < 4 || !opensDefaults_)) defaults_.clear();
}

/// The shape given for an input pins its named dimensions in the other inputs too.
void Parameters::collectPins() {
  std::vector<std::string> inputNames;
  std::vector<std::string> extentNames;
  for (const ValueInfoProto& input : model_.graph.inputs) {
    const std::string& name = inputNames.emplace_back(input.name);
    extentNames.insert(extentNames.end(), input.extentNames.begin(), input.extentNames.end());
    const auto given = options_.inputShapes.find(name);
    if (given == options_.inputShapes.end() || !input.shape) continue;
    const Shape& shape = given->second;
    if (!shapesAgree(shape, *input.shape)) {
      fail(ErrorCode::Binding, "shapes gives ", shape, " for the input \"", name, "\", which has the shape ",
           *input.shape);
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (!input.extentNames[axis].empty() && shape[axis] != kAnyExtent) {
        pinnedExtents_.emplace(input.extentNames[axis], shape[axis]);
      }
    }
  }
  const auto check = [](const std::string& name, const std::vector<std::string>& known, const char* what) {
    if (!name.empty() && std::find(known.begin(), known.end(), name) != known.end()) return;
    fail(ErrorCode::Name, "shapes names \"", name, "\", but the model has no such ", what, didYouMean(name, known));
  };
  for (const auto& entry : options_.inputShapes) check(entry.first, inputNames, "input");
  for (const auto& entry : options_.namedExtents) check(entry.first, extentNames, "dimension");
}

Type Parameters::pinnedType(const ValueInfoProto& input) const {
  ValueInfoProto pinned = input;
  const auto given = options_.inputShapes.find(std::string(input.name));
  const bool hasGiven = given != options_.inputShapes.end();
  if (hasGiven && !pinned.shape) pinned.shape = given->second;
  for (size_t axis = 0; axis < input.extentNames.size(); ++axis) {
    int64_t& extent = (*pinned.shape)[axis];
    const auto named = pinnedExtents_.find(input.extentNames[axis]);
    if (extent == kAnyExtent && hasGiven) extent = given->second[axis];
    if (extent == kAnyExtent && named != pinnedExtents_.end()) extent = named->second;
    if (extent != kAnyExtent) pinned.extentNames[axis].clear();
  }
  return declaredType(pinned);
}

Term Parameters::addVariable(std::string_view name, const Type& type) {
  std::string unique(name);
  for (size_t suffix = variables_.size(); unique.empty() || !taken_.insert(unique).second; ++suffix) {
    unique = concat(name, '_', suffix);
  }
  variables_.push_back(makeVar(unique, type));
  return builder_.adopt(variables_.back(), type);
}

Terms Parameters::addInputs() {
  std::unordered_set<std::string_view> initializers;
  for (const TensorProto& initializer : model_.graph.initializers) initializers.insert(initializer.name);
  Terms inputs;
  for (const ValueInfoProto& input : model_.graph.inputs) {
    Term& term = inputs.emplace_back();
    if (initializers.contains(input.name)) continue;
    term = addVariable(input.name, pinnedType(input));
    if (!dtypeOf(input.elementType)) term.info().foreignType = input.elementType;
  }
  return inputs;
}

Type Parameters::variableType(const TensorProto& proto, DType dtype) {
  Type own = Type::tensor(dtype, proto.dims);
  const auto input = defaults_.find(&proto);
  if (!opensDefaults_ || input == defaults_.end() || !typesAgree(declaredType(*input->second), own)) return own;
  const Type declared = pinnedType(*input->second);
  Type open = declared.isTensor() ? declared : withOpenExtents(own);
  leftDefaultsOpen_ = leftDefaultsOpen_ || !open.isStatic();
  return open;
}

Term Parameters::addTensor(const TensorProto& proto, std::string_view name, bool asConstant) {
  Term& term = added_[&proto];
  if (term) return term.known() != nullptr ? builder_.standIn(makeConstant(*term.known()), term) : term;
  const std::optional<DType> dtype = storedDTypeOf(proto.elementType);
  if (!dtype) {
    if (proto.elementType == 0) fail(ErrorCode::File, "the ONNX tensor \"", name, "\" has no element type");
    term = builder_.adopt(makeUnsupportedCall("onnx.Constant", {}), {});
    term.expr()->origin.unsupported = concat("tensor \"", name, "\" of ", elementTypeName(proto.elementType));
    term.info().blocked = true;
  } else if (const Tensor value = readTensor(proto, options_); value && asConstant) {
    term = builder_.constant(value);
  } else {
    term = addVariable(name, variableType(proto, *dtype));
    // Pinned shapes may rule the default out.
    if (value && shapesAgree(term.shape(), proto.dims)) bound_.emplace_back(term.expr()->symbol, value);
    if (!value) missingFiles_.insert(concat('"', proto.location, '"'));
    missingTensors_ += value ? 0 : 1;
  }
  if (!dtypeOf(proto.elementType)) term.info().foreignType = proto.elementType;
  return term;
}

Term Parameters::addInitializer(const TensorProto& proto) {
  // A parameter can be given another value for a run, so what may be folded into an attribute must not be one.
  const std::optional<DType> dtype = dtypeOf(proto.elementType);
  const bool setting = dtype == DType::Int64 || dtype == DType::Bool || settings_.contains(proto.name);
  const bool folds = setting && isShortList(proto.dims);
  const bool isDefault = defaults_.contains(&proto);
  leftDefaultsOpen_ = leftDefaultsOpen_ || (folds && isDefault && listsAll_);
  return addTensor(proto, proto.name, folds && !isDefault);
}

Term Parameters::addConstant(const TensorProto& proto, std::string_view name) { return addTensor(proto, name, true); }

ReadTensors Parameters::tensorsRead() const {
  ReadTensors read;
  for (const auto& [proto, term] : added_) {
    if (term && term.expr()->kind != ExprKind::Call) read.emplace(proto->message.data(), term.expr());
  }
  return read;
}

std::vector<Expr> Parameters::finish(LoadedModule& loaded) {
  loaded.bound = std::move(bound_);
  if (missingTensors_ > 0) {
    loaded.warnings.push_back(concat("the external data in ", listSome({missingFiles_.begin(), missingFiles_.end()}),
                                     " is missing, which leaves ", countOf(missingTensors_, "parameter"),
                                     " without a value; give it as externalData, or run with fill"));
  }
  return std::move(variables_);
}

}  // namespace relayscope::onnx
