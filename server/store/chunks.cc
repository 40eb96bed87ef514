#include "server/store/chunks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/draws/draw_source.h"
#include "server/engine/limits.h"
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

// The stored form: for each of these arrays in turn, a byte that says whether it is there, then its
// values. `visit` also gets the number of values for each draw.
void each_array(const RunSpec& spec, auto& batch, auto visit) {
  visit(batch.positions, spec.dimension);
  visit(batch.scores, spec.dimension);
  visit(batch.weights, 1);
  visit(batch.log_weights, 1);
  visit(batch.divergent, 1);
  visit(batch.diffusion, diffusion_width(spec));
  visit(batch.diffusion_divergence, spec.dimension);
}

std::string encode_chunk(const RunSpec& spec, const DrawBatch& batch) {
  std::string bytes;
  each_array(spec, batch, [&]<typename T>(const std::vector<T>& values, std::size_t /*width*/) {
    bytes += values.empty() ? '\0' : '\1';
    if (!values.empty()) {
      bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    }
  });
  return bytes;
}

std::optional<DrawBatch> decode_chunk(const RunSpec& spec, std::size_t count,
                                      std::string_view bytes) {
  DrawBatch batch{.count = count};
  bool whole = count > 0 && count <= bytes.size();
  each_array(spec, batch, [&]<typename T>(std::vector<T>& values, std::size_t width) {
    const std::size_t size = bytes.starts_with('\1') ? count * width * sizeof(T) : 0;
    whole = whole && size < bytes.size();
    if (whole && size > 0) {
      values.resize(count * width);
      std::memcpy(values.data(), bytes.data() + 1, size);
    }
    bytes.remove_prefix(whole ? size + 1 : 0);
  });
  return whole && bytes.empty() ? std::optional(std::move(batch)) : std::nullopt;
}

// It covers the chunk's place too, so that a chunk cannot pass for another.
std::int64_t chunk_checksum(const Chunk& chunk, std::uint64_t count, std::string_view bytes) {
  const std::array<std::uint64_t, 4> place = {static_cast<std::uint64_t>(chunk.run), chunk.chain,
                                              chunk.first_draw, count};
  return checksum({{reinterpret_cast<const char*>(place.data()), sizeof place}, bytes});
}

void write_chunk(Database& database, const RunSpec& spec, const Chunk& chunk,
                 std::int64_t received_unix_ms) {
  const std::string bytes = encode_chunk(spec, chunk.batch);
  database.run("INSERT OR REPLACE INTO draws VALUES (?, ?, ?, ?, ?, ?, ?)", chunk.run, chunk.chain,
               chunk.first_draw, chunk.batch.count, received_unix_ms,
               chunk_checksum(chunk, chunk.batch.count, bytes), Blob{bytes});
}

bool last_chunk_is_small(Database& database, const RunIdentity& run, std::size_t chain) {
  const auto bytes = database.integer(
      "SELECT length(data) FROM draws WHERE run = ? AND chain = ? ORDER BY first_draw DESC LIMIT 1",
      run.id, chain);
  return bytes && std::cmp_less(*bytes, top_up_below_bytes(run.spec));
}

}  // namespace

Chunk read_chunk(Database& database, const RunIdentity& run, std::size_t chain,
                 std::uint64_t draw) {
  Rows row = database.query(
      "SELECT first_draw, count, checksum, data FROM draws"
      " WHERE run = ? AND chain = ? AND first_draw <= ? ORDER BY first_draw DESC LIMIT 1",
      run.id, chain, draw);
  if (row.next()) {
    Chunk chunk{run.id, chain, static_cast<std::uint64_t>(row.integer(0))};
    const auto count = static_cast<std::uint64_t>(row.integer(1));
    const std::string_view bytes = row.bytes(3);
    if (chunk_checksum(chunk, count, bytes) == row.integer(2)) {
      chunk.batch = decode_chunk(run.spec, count, bytes).value_or(DrawBatch{});
    }
    if (chunk.first_draw <= draw && draw < chunk.end()) {
      return chunk;
    }
  }
  throw damaged(run.spec.name, "draw " + std::to_string(draw) + " of chain " +
                                   std::to_string(chain) + " is missing or altered");
}

void append_chunks(Database& database, const RunIdentity& run, const ChainDraws& draws,
                   std::int64_t received_unix_ms) {
  const std::size_t most = std::max<std::uint64_t>(1, most_chunk_bytes / draw_bytes(run.spec));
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
    write_chunk(database, run.spec, chunk, received_unix_ms);
  }
}

}  // namespace ksdmon::server
