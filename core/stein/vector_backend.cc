#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/kernels/matrix_pairs.h"
#include "core/kernels/records.h"
#include "core/kernels/simd/loops.h"
#include "core/parallel/parallel_if_long.h"
#include "core/stein/backend.h"

namespace ksdmon::core {
namespace {

std::vector<std::size_t> blocks_of(RecordSpan span, std::size_t blocks) {
  std::vector<std::uint8_t> present(blocks);
  for (const Bin bin : std::span(span.bins, span.count)) {
    present[bin.block] = 1;
  }
  std::vector<std::size_t> found;
  for (std::size_t block = 0; block < blocks; ++block) {
    if (present[block] != 0) {
      found.push_back(block);
    }
  }
  return found;
}

double pair_cost(const SteinKernel& kernel) {
  const bool bessel =
      kernel.profile.base == BaseKernel::matern && std::fmod(kernel.profile.shape, 1) != 0.5;
  const double share = kernel.precision == Precision::float32 && !kernel.has_matrices() ? 0.55 : 1;
  return (bessel ? 400 : share) + (0.12 * share * static_cast<double>(kernel.dimension)) +
         (kernel.has_matrices() ? 20 + (4 * static_cast<double>(kernel.matrix_width)) : 0);
}

// A page against a tile of rows is a task of some milliseconds, and long enough to be worth packing
// the rows for. It spans at most 128 MiB, which take memory only as it fills.
std::size_t points_per_page(double nanoseconds_per_pair, const RecordFormat& format) {
  const auto wanted =
      static_cast<std::size_t>(std::clamp(15'000 / nanoseconds_per_pair, 576.0, 4096.0));
  const std::size_t points = std::clamp<std::size_t>((1 << 24) / format.width, 1, wanted);
  const std::size_t rows = 2 * rows_per_tile;  // A page's end cuts them short.
  return points < rows ? points : points / rows * rows;
}

// A task: some new points against some earlier ones, or against themselves.
struct Tile {
  RecordSpan rows;
  RecordSpan columns;
  double share = 1;  // 1/2 against themselves, where each pair is met in both orders.

  // The results, for each stretch of rows of one bin: a sum for each block, then for the chain.
  std::vector<Bin> row_bins;
  std::vector<double> sums;
};

class VectorBackend final : public Backend {
 public:
  VectorBackend(const SteinKernel& kernel, bool with_linear_term)
      : kernel_(kernel),
        format_(kernel, with_linear_term),
        nanoseconds_per_pair_(pair_cost(kernel)),
        page_size_(points_per_page(nanoseconds_per_pair_, format_)) {}

  [[nodiscard]] std::size_t size() const override { return points_; }
  [[nodiscard]] double nanoseconds_per_pair() const override { return nanoseconds_per_pair_; }

  void append(const Points& points) override {
    for (std::size_t i = 0; i < points.size(); ++i, ++points_) {
      if (points_ % page_size_ == 0) {
        pages_.emplace_back().records.reserve(page_size_ * format_.width);
      }
      append_record(kernel_, format_, points, i, pages_.back().records);
      pages_.back().bins.push_back(points.bins[i]);
    }
  }

  void scale_weights(double factor) override {
    for (Page& page : pages_) {
      for (std::size_t at = RecordFormat::weight; at < page.records.size(); at += format_.width) {
        page.records[at] *= factor;
      }
    }
  }

  void add(const Points& points, std::size_t blocks, std::size_t chains, ThreadPool& pool,
           const TakeSums& take) override {
    std::size_t first = points_;
    append(points);
    std::vector<Tile> tiles;
    while (first < points_) {
      // Two tiles of rows at once, so that each column is fetched and packed half as often.
      const RecordSpan rows = stored(first, 2 * rows_per_tile);
      for (std::size_t column = 0; column < first; column += page_size_) {
        tiles.push_back({rows, stored(column, first - column)});
      }
      const RecordSpan upper = stored(first, rows_per_tile);
      tiles.push_back({upper, upper, 0.5});
      if (upper.count < rows.count) {
        const RecordSpan lower = stored(first + upper.count, rows_per_tile);
        tiles.push_back({lower, upper});
        tiles.push_back({lower, lower, 0.5});
      }
      first += rows.count;
    }
    const auto pairs = static_cast<double>(points.size() * points_);
    parallel_if_long(pool, tiles.size(), pairs * nanoseconds_per_pair_,
                     [&](std::size_t index) { sum_tile(tiles[index], blocks, chains); });
    for (const Tile& tile : tiles) {
      for (std::size_t k = 0; k < tile.row_bins.size(); ++k) {
        const double* sums = &tile.sums[k * (blocks + 1)];
        take(tile.row_bins[k], {sums, blocks}, sums[blocks]);
      }
    }
  }

  void multiply(std::size_t first, std::span<const double> v, std::span<double> out,
                ThreadPool& pool) const override {
    std::ranges::fill(out, 0.0);
    const std::size_t tiles_per_page = (page_size_ + rows_per_tile - 1) / rows_per_tile;
    for (std::size_t done = 0; done < v.size();) {
      const RecordSpan part = stored(first + done, v.size() - done);
      std::vector<double> records(part.records, part.records + (part.count * format_.width));
      for (std::size_t j = 0; j < part.count; ++j) {
        records[(j * format_.width) + RecordFormat::weight] *= v[done + j];
      }
      const double cost = static_cast<double>(points_ * part.count) * nanoseconds_per_pair_;
      parallel_if_long(pool, pages_.size() * tiles_per_page, cost, [&](std::size_t tile) {
        const std::size_t row =
            (tile / tiles_per_page * page_size_) + (tile % tiles_per_page * rows_per_tile);
        if (row < points_) {
          add_products(stored(row, rows_per_tile), {records.data(), part.bins, part.count},
                       &out[row]);
        }
      });
      done += part.count;
    }
  }

 private:
  struct Page {
    std::vector<double> records;
    std::vector<Bin> bins;
  };

  // At most `most` points from `first` on, as far as its page goes.
  [[nodiscard]] RecordSpan stored(std::size_t first, std::size_t most) const {
    const Page& page = pages_[first / page_size_];
    const std::size_t at = first % page_size_;
    return {&page.records[at * format_.width], &page.bins[at],
            std::min(most, page.bins.size() - at)};
  }

  void fill(PairTable& table, RecordSpan rows, RecordSpan columns) const {
    (kernel_.has_matrices() ? sum_matrix_pairs : sum_pairs)(kernel_, format_, rows, columns, table);
  }

  void add_products(RecordSpan rows, RecordSpan columns, double* out) const {
    PairTable table{.blocks = 1, .chains = 1};
    fill(table, rows, columns);
    for (std::size_t i = 0; i < rows.count; ++i) {
      out[i] += rows.records[(i * format_.width) + RecordFormat::weight] * table.of_block(0)[i];
    }
  }

  void sum_tile(Tile& tile, std::size_t blocks, std::size_t chains) const {
    PairTable table{.blocks = blocks, .chains = chains};
    fill(table, tile.rows, tile.columns);
    const std::vector<std::size_t> met = blocks_of(tile.columns, blocks);
    std::vector<double> weights(tile.rows.count);
    for (std::size_t row = 0; row < weights.size(); ++row) {
      weights[row] = tile.share * tile.rows.records[(row * format_.width) + RecordFormat::weight];
    }
    for (std::size_t first = 0, end = 0; first < tile.rows.count; first = end) {
      const Bin bin = tile.rows.bins[first];
      while (end < tile.rows.count && tile.rows.bins[end] == bin) {
        ++end;
      }
      tile.row_bins.push_back(bin);
      const std::span<const double> stretch(&weights[first], end - first);
      const std::size_t start = tile.sums.size();
      tile.sums.resize(start + blocks + 1);
      for (const std::size_t block : met) {
        tile.sums[start + block] = inner_product(stretch, table.of_block(block) + first);
      }
      tile.sums.back() = inner_product(stretch, table.of_chain(bin.chain) + first);
    }
  }

  SteinKernel kernel_;
  RecordFormat format_;
  double nanoseconds_per_pair_;
  std::size_t page_size_;
  std::size_t points_ = 0;
  std::vector<Page> pages_;
};

}  // namespace

std::unique_ptr<Backend> vector_backend(const SteinKernel& kernel, bool with_linear_term) {
  return std::make_unique<VectorBackend>(kernel, with_linear_term);
}

}  // namespace ksdmon::core
