// The kinds of damage. Each function undoes one layer of its kind if it finds any, and tells whether it did.
#pragma once

#include "core/import/relay/source.h"

namespace relayscope::text {

// escapes.cpp
bool mendStringEscapes(Source& source);
/// For a string that shows no line breaks. Its escapes are less telling, so this comes after other repairs.
bool mendStrayEscapes(Source& source);
bool mendMarkdownEscapes(Source& source);

// html.cpp
bool mendHtml(Source& source);

// gutter.cpp
bool mendGutter(Source& source);
bool mendDiff(Source& source);
bool mendNumberLines(Source& source);

// wrapping.cpp
bool mendWrapping(Source& source);

// comments.cpp
bool mendCommentMarks(Source& source);
bool mendSplicedErrors(Source& source);

}  // namespace relayscope::text
