// Pairs a file's tensors whose names say nothing with the model's outputs.
#pragma once

#include <vector>

#include "core/compare/files/likeness.h"
#include "core/compare/pairing.h"

namespace relayscope::compare {

/// By the order of such names as arr_0 and output_1, or else by shape. It gives back the tensors that found no place.
std::vector<Counterpart> pairByPlace(const Gauge& gauge, std::vector<Counterpart> tensors, Pairing& pairing);

}  // namespace relayscope::compare
