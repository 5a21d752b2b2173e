// The start of a run: its values matched to nodes, its plan found, and its trace given what is known beforehand.
#pragma once

#include <memory>

#include "core/run/run.h"

namespace relayscope {

std::shared_ptr<Trace> prepareTrace(PlanCache& plans, const RunRequest& request);

}  // namespace relayscope
