#pragma once

#include <ksdmon/remedies.h>

#include <optional>
#include <span>
#include <string>

namespace ksdmon::core {

// If reweight() of the same arguments is likely to take over a minute: a sentence that says how
// long, and what to do. It times a small part of the work. Bad input throws as it would there.
std::optional<std::string> long_reweighting(const RunSpec& spec, std::span<const DrawsView> chains,
                                            const RemedyOptions& options, const Work& work);

}  // namespace ksdmon::core
