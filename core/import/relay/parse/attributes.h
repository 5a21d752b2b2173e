// The `key=value` pairs of calls and functions.
#pragma once

#include "core/import/relay/parse/cursor.h"
#include "core/import/relay/parse/metadata.h"
#include "core/ir/attribute.h"

namespace relayscope::text {

bool seesAttribute(const Cursor& cursor);
void readAttribute(Cursor& cursor, const Metadata& metadata, Attributes& attributes);

}  // namespace relayscope::text
