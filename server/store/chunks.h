// Draws in the `draws` table. A row, or chunk, holds consecutive draws of one chain.
#pragma once

#include <ksdmon/draws.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "server/engine/storage.h"
#include "server/store/database.h"

namespace ksdmon::server {

struct Chunk {
  std::int64_t run = -1;
  std::size_t chain = 0;
  std::uint64_t first_draw = 0;
  DrawBatch batch;

  [[nodiscard]] std::uint64_t end() const { return first_draw + batch.count; }
};

// A chunk as it is stored.
struct ChunkRow {
  std::int64_t run = -1;
  std::size_t chain = 0;
  std::uint64_t first_draw = 0;
  std::uint64_t count = 0;
  std::string_view bytes;

  // The checksum. It covers the chunk's place too, so that a chunk cannot pass for another.
  [[nodiscard]] std::int64_t sum() const;
};

// The end of the chunk that holds a draw, in a store of any format. Throws as read_chunk() does.
std::uint64_t check_chunk(Database& database, const RunIdentity& run, std::size_t chain,
                          std::uint64_t draw);

// The chunk that holds a draw. Throws a Refusal if it is missing or damaged.
Chunk read_chunk(Database& database, const RunIdentity& run, std::size_t chain, std::uint64_t draw);

// Tops up the chain's last chunk before it starts another, so that reading stays cheap even if the
// draws came one at a time. Call it within a transaction.
void append_chunks(Database& database, const RunIdentity& run, const ChainDraws& draws,
                   std::int64_t received_unix_ms);

}  // namespace ksdmon::server
