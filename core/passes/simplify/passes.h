// The passes of this folder, one a file.
#pragma once

#include "core/passes/pass.h"

namespace relayscope {

Module simplifyInference(const Module& module, const PassContext& context);
Module foldConstant(const Module& module, const PassContext& context);
Module eliminateCommonSubexpr(const Module& module, const PassContext& context);
Module canonicalizeOps(const Module& module, const PassContext& context);
Module simplifyExpr(const Module& module, const PassContext& context);
Module dynamicToStatic(const Module& module, const PassContext& context);

}  // namespace relayscope
