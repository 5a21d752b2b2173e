// Taking lets out of a program.
#pragma once

#include <vector>

#include "core/passes/survey.h"

namespace relayscope {

/// Replaces each let that `dissolves` marks by its body, and its variable by its value. A recursive
/// function keeps a let around itself alone.
Module dissolveLets(const Survey& survey, const std::vector<bool>& dissolves);

}  // namespace relayscope
