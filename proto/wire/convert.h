// Between the messages of monitor.proto and the plain types. Safe to call from any thread.
//
// from_wire() takes untrusted input. It allocates in proportion to the message's size. Of a
// request, it throws std::invalid_argument for what the plain types cannot hold: an unknown
// enumerator, or an array that ends within a number. Whether values and counts make sense is for
// the core to check.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/report.h>
#include <ksdmon/settings.h>
#include <ksdmon/v1/monitor.pb.h>

#include <cstddef>
#include <cstdint>

namespace ksdmon::wire {

v1::Settings to_wire(const Settings& settings);
Settings from_wire(const v1::Settings& message);

// Throws std::invalid_argument if the dimension or the number of chains exceeds 32 bits.
v1::RunSpec to_wire(const RunSpec& spec);
RunSpec from_wire(const v1::RunSpec& message);

// A spec that a server sent, which may be newer: a choice that is unknown here reads as the
// default.
RunSpec from_reply(const v1::RunSpec& message);

v1::DrawBatch to_wire(const DrawBatch& batch, std::uint64_t first_draw);
DrawBatch from_wire(const v1::DrawBatch& message);

// Rows first_row ... first_row + count - 1 of a well-formed batch, numbered from `first_draw`.
v1::DrawBatch to_wire(const DrawBatch& batch, std::size_t first_row, std::size_t count,
                      std::uint64_t first_draw);

// An unknown verdict reads as `stopped` and an unknown stop cause as `request`: a stop stays a
// stop.
v1::Outcome to_wire(const Outcome& outcome);
Outcome from_wire(const v1::Outcome& message);

v1::Report to_wire(const Report& report);
Report from_wire(const v1::Report& message);

v1::HistoryPoint to_wire(const HistoryPoint& point);
HistoryPoint from_wire(const v1::HistoryPoint& message);

v1::ParameterRow to_wire(const ParameterRow& row);
ParameterRow from_wire(const v1::ParameterRow& message);

}  // namespace ksdmon::wire
