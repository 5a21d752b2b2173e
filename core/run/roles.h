// Telling what a parameter is for from how the program uses it. Like fill.h, what this gives must never change.
#pragma once

#include <vector>

#include "core/ir/deduce.h"
#include "core/run/fill.h"
#include "core/run/program.h"

namespace relayscope {

std::vector<Role> findRoles(const Program& program, const std::vector<Fact>& facts,
                            const std::vector<NodeId>& parameters);

}  // namespace relayscope
