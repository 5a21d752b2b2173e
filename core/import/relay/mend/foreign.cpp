#include "core/import/relay/mend/foreign.h"

#include <array>

#include "core/import/relay/parse/cursor.h"

namespace relayscope::text {
namespace {

struct Language {
  /// Any one of these gives it away.
  std::array<std::string_view, 5> signs;
  std::string_view verdict;
};

constexpr std::array<Language, 9> kLanguages = {{
    {{"@R.function", "R.Tensor(", "@relax.function", "R.dataflow(", "import relax as R"},
     "this is Relax, the language that replaced Relay in TVM; export the model as ONNX and load that instead"},
    {{"T.prim_func", "primfn(", "PrimFunc(", "tvm.script.tir", "@I.ir_module"},
     "this is TIR (TVMScript), the loops that Relay is lowered to; print the module before it is built"},
    {{"\"arg_nodes\"", "\"node_row_ptr\"", "\"tvm_op\""},
     "this is the graph JSON of a compiled model, which names kernels but not their operators; print the module before "
     "it is built"},
    {{"\"b64ndarrays\"", "\"type_key\""},
     "this is TVM's JSON, from save_json() or a metadata table, without the Relay text; use "
     "mod.astext(show_meta_data=True)"},
    {{"import tvm", "from tvm", "relay.var(", "relay.frontend.", "import torch"},
     "this is Python source, which is not run here; run it, and give the output of print(mod)"},
    {{"ir_version:", "op_type:", "graph torch", "opset_import"},
     "this is a printout of ONNX; load the .onnx file itself"},
    {{"graph(%", "= prim::", "= aten::"},
     "this is a TorchScript graph; export the model as ONNX and load that instead"},
    {{"func.func @", "tensor<"}, "this is MLIR, not Relay"},
    {{"; ModuleID", "target triple", "getelementptr"},
     "this is LLVM IR, not Relay; print the module before it is built"},
}};

constexpr std::string_view kExpected =
    "Relay text, as print(mod) gives it, starts like `def @main(%x: Tensor[(1, 3), float32]) {`";

}  // namespace

bool showsRelay(std::string_view text) {
  constexpr std::array<std::string_view, 6> kSigns = {"def @", "fn (%", "free_var %", "meta[relay", " = nn.", "/* ty="};
  return std::any_of(kSigns.begin(), kSigns.end(), [&](std::string_view sign) { return contains(text, sign); });
}

void refuseOtherLanguages(std::string_view text) {
  for (const Language& language : kLanguages) {
    const auto shows = [&](std::string_view sign) { return !sign.empty() && contains(text, sign); };
    if (std::any_of(language.signs.begin(), language.signs.end(), shows)) fail(ErrorCode::Syntax, language.verdict);
  }
}

void refuseAsNotRelay(const Source& source) {
  const std::string_view text = source.text();
  const size_t start = skipWhile(text, 0, isSpace);
  if (start == text.size()) fail(ErrorCode::Syntax, "the text is empty; ", kExpected);
  const auto isControl = [](char letter) { return isAscii(letter) && letter < ' ' && !isSpace(letter); };
  if (std::any_of(text.begin(), text.end(), isControl)) fail(ErrorCode::File, "this is binary data, not Relay text");
  const bool python = hasAnyAt(text, start, {"import ", "from ", "def ", "class "}) && contains(text, "\n");
  failAt(source.placeOf(start), ErrorCode::Syntax, "there is no Relay in this text, which ",
         python ? "looks like Python source and " : "", "starts `", excerpt(text.substr(start)), "`; ", kExpected);
}

}  // namespace relayscope::text
