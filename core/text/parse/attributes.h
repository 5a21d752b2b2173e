// The `key=value` pairs of calls and functions.
#pragma once

#include "core/ir/attribute.h"
#include "core/text/parse/cursor.h"
#include "core/text/parse/metadata.h"

namespace relayscope::text {

bool seesAttribute(const Cursor& cursor);
void readAttribute(Cursor& cursor, const Metadata& metadata, Attributes& attributes);

}  // namespace relayscope::text
