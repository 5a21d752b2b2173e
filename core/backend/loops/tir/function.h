// TIR: a kernel as nests of loops that store into flat buffers.
#pragma once

#include "core/backend/loops/te/schedule.h"

namespace relayscope::loops {

struct Statement {
  enum class Kind : uint8_t {
    For,    ///< loop, body
    If,     ///< value, body
    Store,  ///< target = value
    Call,   ///< external
  };

  Kind kind;
  Loop loop{};
  /// A load, of the element that is written.
  Scalar target{};
  Scalar value{};
  std::vector<Statement> body{};
  std::shared_ptr<const ExternalCall> external{};
};

/// Every load has one index.
struct Function {
  /// The statements of one stage.
  struct Nest {
    std::vector<NodeId> nodes;
    std::vector<Statement> statements;
  };

  std::shared_ptr<ScalarPool> pool;
  Arrays inputs;
  Arrays outputs;
  /// All that is written, outputs too.
  Arrays written;
  std::vector<Nest> nests;
};

Function buildFunction(const ScheduledCompute& scheduled);

/// As TVMScript.
Listing printFunction(const Function& function, const std::string& name);

}  // namespace relayscope::loops
