// The steps that the attention operators share. Heads are (batch, head, position, feature).
#pragma once

#include "core/import/onnx/compose.h"

namespace relayscope::onnx {

/// From (batch, position, head * feature), and back.
Term splitHeads(Term packed, int64_t heads);
Term mergeHeads(Term heads);

/// `past`, if there is one, followed by `current`.
Term afterPast(Term past, Term current);

/// Each head of `shared` repeated, so that there is one for each of those of `query`.
Term matchHeads(Term shared, Term query);

/// One over the square root of the number of features.
double defaultScale(int64_t features);
Term defaultScale(Term query);

/// The products of queries and keys, times `scale` or, if that is 0, the default.
Term attentionScores(Term query, Term key, double scale);

/// Squeezes scores into (-cap, cap), unless `cap` is 0.
Term softCap(Term scores, double cap);

/// How far each key lies before each query, where the first query is at `offset`: a scalar, or one for each batch.
Term keyDistances(Term scores, Term offset);

/// 0 where `allowed` holds, else `excluded`.
Term biasFrom(Term allowed, Term scores, double excluded);

/// Rotates pairs among the first `width` features. The angles are (batch, position, pair).
Term rotateHeads(Term heads, Term cosines, Term sines, Term width, bool interleaved);

/// The same by tables of angles, for as many features as they have pairs if `width` is 0.
Term rotateAt(Term heads, Term positions, Term cosines, Term sines, int64_t width, bool interleaved);

}  // namespace relayscope::onnx
