// The changes between the operators of TVM 0.6 and those of 0.19. Each function leaves other calls alone.
#pragma once

#include <string_view>

#include "core/import/relay/upgrade/evidence.h"

namespace relayscope::text {

// spellings.cpp: other words for the same thing.
std::string_view modernName(std::string_view name);
void upgradeSpellings(WrittenCall& call, Evidence& evidence);

// operands.cpp: attributes that became arguments, and the reverse.
void upgradeOperands(WrittenCall& call, Evidence& evidence);

// meanings.cpp: calls that read the same in two releases and mean different things.
void upgradeMeanings(WrittenCall& call, Evidence& evidence);

/// The refusal of such a call. No mending of the text would help.
class TwoReadings : public Error {
 public:
  using Error::Error;
};

/// The operator for an unsettled call: the same, but its shape rule refuses shapes for which the readings differ.
const Operator& unsettledOperator(const Operator& op);
bool isUnsettled(const Operator& op);

// guesses.cpp: in place of upgradeMeanings(), for scenes that were stored before such calls were refused.
void guessMeanings(WrittenCall& call, Evidence& evidence);

// recovery.cpp: attributes that went with the metadata, but follow from the `ty=` comment.
void recoverAttributes(WrittenCall& call);

}  // namespace relayscope::text
