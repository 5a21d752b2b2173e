// Telling what a parameter is for from how the program uses it. Like fill.h, what this gives must never change.
#pragma once

#include <vector>

#include "core/ir/deduce.h"
#include "core/model/fill.h"
#include "core/model/program.h"

namespace relayscope {

std::vector<Role> findRoles(const Program& program, const std::vector<Deduction>& deductions,
                            const std::vector<NodeId>& parameters);

}  // namespace relayscope
