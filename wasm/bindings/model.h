// The handle behind a JavaScript Model.
#pragma once

#include <memory>

#include "core/run/plan.h"

namespace relayscope::bindings {

struct ModelHandle {
  explicit ModelHandle(Model model) : plans(std::make_shared<PlanCache>(std::move(model))) {}

  const Model& model() const { return plans->model(); }

  std::shared_ptr<PlanCache> plans;
};

}  // namespace relayscope::bindings
