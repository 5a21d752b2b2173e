#include "core/formats/polygraphy.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/base/base64.h"
#include "core/base/error.h"
#include "core/formats/binary.h"
#include "core/formats/npy.h"
#include "core/formats/tensor_files.h"
#include "core/formats/text.h"
#include "core/formats/torch_tensor.h"
#include "core/formats/zip.h"

namespace relayscope {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kClassKey = "polygraphy_class";
/// Older releases put the class's name in a key, after this.
constexpr std::string_view kOldClassKey = "__polygraphy_encoded_";
constexpr std::string_view kSpace = " \t\r\n";

/// Empty for a plain dictionary, and for what is no object.
std::string classOf(const Json& value) {
  if (!value.is_object()) return "";
  for (auto member = value.begin(); member != value.end(); ++member) {
    if (member.key() == kClassKey && member->is_string()) return member->get<std::string>();
    if (member.key().starts_with(kOldClassKey)) return member.key().substr(kOldClassKey.size());
  }
  return "";
}

const Json& memberOf(const Json& object, const char* key, Json::value_t type) {
  const auto member = object.find(key);
  if (member == object.end() || member->type() != type)
    fail(ErrorCode::File, "corrupt: the ", classOf(object), " lacks its \"", key, "\"");
  return *member;
}

/// Base64, or in old files a character of Latin-1 for each byte.
std::vector<uint8_t> bytesIn(const Json& object, const char* key) {
  const auto& text = memberOf(object, key, Json::value_t::string).get_ref<const std::string&>();
  if (std::optional<std::vector<uint8_t>> decoded = text::decodeBase64(text)) return std::move(*decoded);
  if (!text.starts_with("PK\3\4") && !text.starts_with("\xC2\x93NUMPY"))
    fail(ErrorCode::File, "corrupt: its \"", key, "\" is not base64");
  std::vector<uint8_t> bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<uint8_t>(text[i]);
    if (lead > 0xC3) fail(ErrorCode::File, "corrupt: its \"", key, "\" is not Latin-1");
    bytes.push_back(lead < 0x80 ? lead : static_cast<uint8_t>(lead << 6 | (text[++i] & 0x3F)));
  }
  return bytes;
}

/// No tensor if it holds no numbers.
Tensor tensorOf(const Json& given) {
  const Json* value = &given;
  if (classOf(*value).starts_with("Lazy")) value = &memberOf(*value, "values", Json::value_t::object);
  if (classOf(*value) == "FormattedArray") value = &memberOf(*value, "array", Json::value_t::object);
  if (classOf(*value) == "Tensor") return parseTorchTensor(bytesIn(*value, "tensor"));
  if (classOf(*value).empty()) return {};
  if (classOf(*value) != "ndarray")
    fail(ErrorCode::File, "it holds ", quotedText(classOf(*value)), ", not inputs or outputs");
  const std::vector<uint8_t> bytes = bytesIn(*value, "array");
  if (!looksLikeZip(bytes)) return holdsNoNumbers(bytes) ? Tensor() : parseNpy(bytes);
  const NamedTensors archived = readTensorFile(bytes);
  return archived.empty() ? Tensor() : archived[0].second;
}

/// From a dictionary of inputs, or the result of an iteration.
PolygraphyRun readIteration(const Json& iteration) {
  const std::string kind = classOf(iteration);
  if (!iteration.is_object()) fail(ErrorCode::File, "an iteration should be an object of tensors by name");
  if (!kind.empty() && kind != "IterationResult")
    fail(ErrorCode::File, "it holds ", quotedText(kind), ", not inputs or outputs");
  const Json& values = kind.empty() ? iteration : memberOf(iteration, "outputs", Json::value_t::object);
  PolygraphyRun run;
  for (auto value = values.begin(); value != values.end(); ++value) {
    Tensor tensor;
    inContext(concat("the tensor ", quotedText(value.key())), [&] { tensor = tensorOf(*value); });
    if (tensor) {
      run.tensors.emplace_back(value.key(), tensor);
    } else {
      run.skipped.push_back(value.key());
    }
  }
  return run;
}

/// Inputs and outputs are both read at the first, so that they belong together.
PolygraphyRun readFirstIteration(const Json& iterations) {
  if (iterations.empty()) fail(ErrorCode::File, "it holds no iteration");
  PolygraphyRun run = readIteration(iterations[0]);
  if (iterations.size() > 1) run.choice = concat("the first of its ", iterations.size(), " iterations is used");
  return run;
}

/// Polygraphy is run to test TensorRT, and most often against onnxruntime.
int rankOf(std::string_view runner) { return runner.starts_with("trt") ? 0 : runner.starts_with("onnxrt") ? 2 : 1; }

bool haveSameTensors(const PolygraphyRun& left, const PolygraphyRun& right) {
  return std::ranges::equal(left.tensors, right.tensors, [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.dtype() == other.second.dtype() &&
           one.second.shape() == other.second.shape() &&
           asText(one.second.rowMajor().bytes()) == asText(other.second.rowMajor().bytes());
  });
}

PolygraphyRun readResults(const Json& runners) {
  if (runners.empty()) fail(ErrorCode::File, "it holds no runner's results");
  std::vector<std::string> names;
  for (const Json& runner : runners) {
    if (!runner.is_array() || runner.size() != 2 || !runner[0].is_string() || !runner[1].is_array())
      fail(ErrorCode::File, "corrupt: runner ", names.size() + 1, " should be a name and a list of iterations");
    names.push_back(runner[0].get<std::string>());
  }
  const auto chosen = static_cast<size_t>(std::ranges::min_element(names, {}, rankOf) - names.begin());
  PolygraphyRun run = readFirstIteration(runners[chosen][1]);
  for (size_t other = chosen + 1; other < names.size(); ++other) {
    if (rankOf(names[other]) != rankOf(names[chosen]) || haveSameTensors(run, readFirstIteration(runners[other][1])))
      continue;
    fail(ErrorCode::File, "the runners ", quotedText(names[chosen]), " and ", quotedText(names[other]),
         " have different results, and either may be meant; save one alone, as with "
         "RunResults([RunResults.load(path).lst[",
         other, "]]).save(\"one.json\") for the latter");
  }
  if (names.size() > 1) {
    run.choice = concat("of its ", names.size(), " runners, ", quotedText(names[chosen]), " is used",
                        run.choice.empty() ? "" : ", and ", run.choice);
  }
  return run;
}

Json parse(std::string_view text) {
  try {
    return Json::parse(text.data(), text.data() + text.size());
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) fail(ErrorCode::File, "it is cut short");
    const std::string_view before = text.substr(0, error.byte - 1);
    fail(ErrorCode::File, "corrupt: it stops being JSON at line ", std::ranges::count(before, '\n') + 1);
  } catch (const Json::exception&) {
    fail(ErrorCode::File, "corrupt: it has a number that is out of range");
  }
}

/// Whether a member with that key is a string that begins as a .npy file or a zip archive does.
bool hasEncodedFile(std::string_view text, std::string_view key) {
  constexpr std::array<std::string_view, 4> kOpenings = {"\"k05VTVBZ", "\"UEsDB", "\"\\u0093NUMPY", "\"PK\\u0003"};
  for (size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::string_view value =
        text.substr(std::min(text.find_first_not_of(": \t\r\n", at + key.size()), text.size()));
    if (std::ranges::any_of(kOpenings, [&](std::string_view opening) { return value.starts_with(opening); }))
      return true;
  }
  return false;
}

}  // namespace

bool looksLikePolygraphy(Bytes start) {
  std::string_view text = asText(start);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  // An object's class comes after its array, which may be longer than the start.
  const auto hasKey = [&](std::string_view key) { return text.find(concat('"', key)) != std::string_view::npos; };
  return hasKey(kClassKey) || hasKey(kOldClassKey) || hasEncodedFile(text, "\"array\"") ||
         hasEncodedFile(text, "\"tensor\"");
}

PolygraphyRun readPolygraphy(Bytes file) {
  PolygraphyRun run;
  inContext("cannot read Polygraphy's JSON", [&] {
    const Json root = parse(textOf(file));
    if (root.is_array()) {
      run = readFirstIteration(root);
    } else if (classOf(root) == "RunResults") {
      run = readResults(memberOf(root, "lst", Json::value_t::array));
    } else if (classOf(root).empty() || classOf(root) == "IterationResult") {
      run = readIteration(root);
    } else if (const Tensor tensor = tensorOf(root)) {
      run.tensors = {{"", tensor}};
    }
  });
  return run;
}

}  // namespace relayscope
