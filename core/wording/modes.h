#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <string>
#include <vector>

#include "core/modes/modes.h"

namespace ksdmon::core::say {

std::vector<Mode> mode_rows(const RunSpec& spec, const Modes& modes);

// Each share beside its mass, the furthest off first.
std::string wrong_shares(const RunSpec& spec, const Modes& modes);

// Why the masses are not known well enough, and what to do.
std::string unchecked_weights(const RunSpec& spec, const Modes& modes);

// What a remedy does about the modes.
std::string modes_mended(const RunSpec& spec, const Modes& modes);
std::string shares_kept(const RunSpec& spec, const Modes& modes);

std::string log_evidence_note(const Modes& modes);

// Which of the modes that chains stay in matter. Their masses are known.
std::string modes_that_matter(const RunSpec& spec, const Modes& modes);

}  // namespace ksdmon::core::say
