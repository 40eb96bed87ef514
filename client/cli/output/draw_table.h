// Draws as a table that the readers take back.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string_view>

#include "client/cli/output/csv.h"

namespace ksdmon::cli {

// The columns chain and draw, the positions, scores and diffusion, and then the optional ones. The
// readers rely on this order to tell a parameter named "chain" or "weight" from those columns.
class DrawTable {
 public:
  // Gives the table each optional column that `draws` have. Call it before anything is written.
  void make_room_for(const DrawBatch& draws);
  void leave_out(std::initializer_list<std::string_view> names);

  // Other cells may follow in each row.
  void write_titles(CsvWriter& csv, const RunSpec& spec) const;
  void write_cells(CsvWriter& csv, std::size_t chain, std::uint64_t number, const DrawBatch& draws,
                   std::size_t row) const;

 private:
  std::map<std::string_view, std::size_t> extras_;  // Their widths, by DrawColumn::name.
};

}  // namespace ksdmon::cli
