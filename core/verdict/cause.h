// One fault breaks many identities. This tells the cause from what follows from it.
#pragma once

#include <vector>

#include "core/verdict/evidence.h"

namespace ksdmon::core {

// As in Misfit::harm, of an error of this size.
double harm_of(Aspect aspect, double size);

// All of a witness's misfit but its tolerance and standing.
Misfit as_cause(const Witness& witness);

// Puts the cause first, and makes the sizes true.
void rank_causes(Evidence& evidence, std::vector<Misfit>& all);

}  // namespace ksdmon::core
