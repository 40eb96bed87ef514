#include "server/store/chunks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "core/draws/draw_source.h"
#include "server/store/format.h"

namespace ksdmon::server {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are stored as they are");

// No chunk is larger, unless one draw is.
constexpr std::uint64_t most_chunk_bytes = 32 << 10;

// A smaller chunk is rewritten with the chain's next draws. Each chain in a commit pays for that.
std::uint64_t top_up_below_bytes(const RunSpec& spec) {
  return std::clamp<std::uint64_t>((128 << 10) / spec.chains, 256, 8 << 10);
}

// The stored form: each column that is there, as its tag and then its values.
std::string encode_chunk(const DrawBatch& batch) {
  std::string bytes;
  each_column(
      [&](const DrawColumn& column, const auto& values) {
        if (!values.empty()) {
          bytes += static_cast<char>(column.tag);
          bytes.append(reinterpret_cast<const char*>(values.data()),
                       values.size() * sizeof(values[0]));
        }
      },
      batch);
  return bytes;
}

// Moves the first column of `bytes` into `batch`. False if its tag is unknown, or it is cut short.
bool take_column(const RunSpec& spec, std::string_view& bytes, DrawBatch& batch) {
  const auto tag = static_cast<std::uint8_t>(bytes.front());
  bytes.remove_prefix(1);
  bool taken = false;
  each_column(
      [&](const DrawColumn& column, auto& values) {
        const std::size_t size = batch.count * column.width(spec) * sizeof(values[0]);
        if (column.tag == tag && size > 0 && size <= bytes.size()) {
          values.resize(size / sizeof(values[0]));
          bytes.copy(reinterpret_cast<char*>(values.data()), size);
          bytes.remove_prefix(size);
          taken = true;
        }
      },
      batch);
  return taken;
}

std::string draw_place(std::size_t chain, std::uint64_t draw) {
  return "draw " + std::to_string(draw) + " of chain " + std::to_string(chain);
}

// Returns use(row) of the sound row that holds a draw.
auto with_row(Database& database, const RunIdentity& run, std::size_t chain, std::uint64_t draw,
              auto use) {
  Rows found = database.query(
      "SELECT first_draw, count, checksum, data FROM draws"
      " WHERE run = ? AND chain = ? AND first_draw <= ? ORDER BY first_draw DESC LIMIT 1",
      run.id, chain, draw);
  if (found.next()) {
    const ChunkRow row{run.id, chain, static_cast<std::uint64_t>(found.integer(0)),
                       static_cast<std::uint64_t>(found.integer(1)), found.bytes(3)};
    if (row.sum() == found.integer(2) && row.count <= row.bytes.size() && row.first_draw <= draw &&
        draw < row.first_draw + row.count) {
      return use(row);
    }
  }
  throw damaged(run.spec.name, draw_place(chain, draw) + " is missing or altered");
}

void write_chunk(Database& database, const Chunk& chunk, std::int64_t received_unix_ms) {
  const std::string bytes = encode_chunk(chunk.batch);
  const ChunkRow row{chunk.run, chunk.chain, chunk.first_draw, chunk.batch.count, bytes};
  database.run("INSERT OR REPLACE INTO draws VALUES (?, ?, ?, ?, ?, ?, ?)", row.run, row.chain,
               row.first_draw, row.count, received_unix_ms, row.sum(), Blob{bytes});
}

bool last_chunk_is_small(Database& database, const RunIdentity& run, std::size_t chain) {
  const auto bytes = database.integer(
      "SELECT length(data) FROM draws WHERE run = ? AND chain = ? ORDER BY first_draw DESC LIMIT 1",
      run.id, chain);
  return bytes && std::cmp_less(*bytes, top_up_below_bytes(run.spec));
}

}  // namespace

std::int64_t ChunkRow::sum() const {
  const std::array<std::uint64_t, 4> place = {static_cast<std::uint64_t>(run), chain, first_draw,
                                              count};
  return checksum({{reinterpret_cast<const char*>(place.data()), sizeof place}, bytes});
}

std::uint64_t check_chunk(Database& database, const RunIdentity& run, std::size_t chain,
                          std::uint64_t draw) {
  return with_row(database, run, chain, draw,
                  [](const ChunkRow& row) { return row.first_draw + row.count; });
}

Chunk read_chunk(Database& database, const RunIdentity& run, std::size_t chain,
                 std::uint64_t draw) {
  return with_row(database, run, chain, draw, [&](const ChunkRow& row) {
    Chunk chunk{run.id, chain, row.first_draw, {.count = row.count}};
    for (std::string_view rest = row.bytes; !rest.empty();) {
      if (!take_column(run.spec, rest, chunk.batch)) {
        throw Refusal(Cause::damaged_store, "in " + run_place(run.spec.name) + ", " +
                                                draw_place(chain, draw) +
                                                " has a column from a newer version of ksdmon");
      }
    }
    return chunk;
  });
}

void append_chunks(Database& database, const RunIdentity& run, const ChainDraws& draws,
                   std::int64_t received_unix_ms) {
  const std::size_t most = std::max<std::uint64_t>(1, most_chunk_bytes / most_draw_bytes(run.spec));
  Chunk chunk{run.id, draws.chain, draws.first_draw};
  if (draws.first_draw > 0 && last_chunk_is_small(database, run, draws.chain)) {
    chunk = read_chunk(database, run, draws.chain, draws.first_draw - 1);
  }
  for (std::size_t done = 0; done < draws.batch.count;) {
    if (chunk.batch.count >= most) {
      chunk = {run.id, draws.chain, chunk.end()};
    }
    const std::size_t count = std::min(most - chunk.batch.count, draws.batch.count - done);
    core::append_draws(chunk.batch, draws.batch, done, count);
    done += count;
    write_chunk(database, chunk, received_unix_ms);
  }
}

}  // namespace ksdmon::server
