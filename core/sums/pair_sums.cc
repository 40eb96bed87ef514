#include "core/sums/pair_sums.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/kernels/matrix_pairs.h"
#include "core/kernels/simd/loops.h"
#include "core/parallel/spread_work.h"

namespace ksdmon::core {
namespace {

std::size_t triangle_index(std::size_t a, std::size_t b) {
  const auto [low, high] = std::minmax(a, b);
  return (high * (high + 1) / 2) + low;
}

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
      kernel.profile.base == BaseKernel::matern && std::fmod(kernel.profile.matern_nu, 1) != 0.5;
  return (bessel ? 400 : 1) + (0.15 * static_cast<double>(kernel.dimension)) +
         (kernel.has_matrices() ? 20 + (4 * static_cast<double>(kernel.matrix_width)) : 0);
}

// A page against a tile of rows is a task of about a millisecond. It takes at most 8 MiB.
std::size_t points_per_page(double nanoseconds_per_pair, std::size_t record_width) {
  const double points = std::clamp(10'000 / nanoseconds_per_pair, 512.0, 4096.0);
  return std::clamp<std::size_t>((1 << 20) / record_width, 1, static_cast<std::size_t>(points));
}

}  // namespace

// A task: some new points against some earlier ones, or against themselves.
struct PairSums::Tile {
  RecordSpan rows;
  RecordSpan columns;
  double share = 1;  // 1/2 against themselves, where each pair is met in both orders.

  // The results, for each stretch of rows of one bin: a sum for each block, then for the chain.
  std::vector<Bin> row_bins;
  std::vector<double> sums;
};

PairSums::PairSums(const SteinKernel& kernel, bool with_linear_term, std::size_t blocks,
                   std::size_t chains)
    : kernel_(kernel),
      format_(kernel, with_linear_term),
      blocks_(blocks),
      nanoseconds_per_pair_(pair_cost(kernel)),
      page_size_(points_per_page(nanoseconds_per_pair_, format_.width)),
      block_gram_(triangle_index(blocks, 0)),
      chain_sums_(chains) {}

void PairSums::add(const Points& points, ThreadPool& pool) {
  const std::vector<double> records = pack_records(kernel_, format_, points);
  const auto part = [&](std::size_t first, std::size_t end) {
    return RecordSpan{records.data() + (first * format_.width), points.bins.data() + first,
                      end - first};
  };
  std::vector<Tile> tiles;
  for (std::size_t first = 0; first < points.size(); first += rows_per_tile) {
    const RecordSpan rows = part(first, std::min(first + rows_per_tile, points.size()));
    for (const Page& page : pages_) {
      tiles.push_back({rows, {page.records.data(), page.bins.data(), page.bins.size()}});
    }
    for (std::size_t column = 0; column < first; column += page_size_) {
      tiles.push_back({rows, part(column, std::min(column + page_size_, first))});
    }
    tiles.push_back({rows, rows, 0.5});
  }
  const auto pairs = static_cast<double>(points.size() * (points_ + points.size()));
  spread_work(pool, tiles.size(), pairs * nanoseconds_per_pair_,
              [&](std::size_t index) { sum_tile(tiles[index]); });
  for (const Tile& tile : tiles) {
    absorb(tile);
  }
  append(part(0, points.size()));
}

void PairSums::sum_tile(Tile& tile) const {
  PairTable table{.blocks = blocks_, .chains = chain_sums_.size()};
  (kernel_.has_matrices() ? sum_matrix_pairs : sum_pairs)(kernel_, format_, tile.rows, tile.columns,
                                                          table);
  const std::vector<std::size_t> met = blocks_of(tile.columns, blocks_);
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
    tile.sums.resize(start + blocks_ + 1);
    for (const std::size_t block : met) {
      tile.sums[start + block] = inner_product(stretch, table.of_block(block) + first);
    }
    tile.sums.back() = inner_product(stretch, table.of_chain(bin.chain) + first);
  }
}

void PairSums::absorb(const Tile& tile) {
  const double* sums = tile.sums.data();
  for (const Bin bin : tile.row_bins) {
    for (std::size_t block = 0; block < blocks_; ++block) {
      if (sums[block] != 0) {
        block_gram_[triangle_index(bin.block, block)].add(sums[block]);
        total_.add(2 * sums[block]);
      }
    }
    chain_sums_[bin.chain].add(2 * sums[blocks_]);
    sums += blocks_ + 1;
  }
}

void PairSums::remember(const Points& points) {
  append({pack_records(kernel_, format_, points).data(), points.bins.data(), points.size()});
}

void PairSums::append(RecordSpan span) {
  for (std::size_t i = 0; i < span.count; ++i, ++points_) {
    if (points_ % page_size_ == 0) {
      pages_.emplace_back().records.reserve(page_size_ * format_.width);
    }
    const double* record = span.records + (i * format_.width);
    Page& page = pages_.back();
    page.records.insert(page.records.end(), record, record + format_.width);
    page.bins.push_back(span.bins[i]);
  }
}

void PairSums::scale_weights(double factor) {
  for (Page& page : pages_) {
    for (std::size_t at = RecordFormat::weight; at < page.records.size(); at += format_.width) {
      page.records[at] *= factor;
    }
  }
  for (auto* sums : {&block_gram_, &chain_sums_}) {
    for (CompensatedSum& sum : *sums) {
      sum.scale(factor * factor);
    }
  }
  total_.scale(factor * factor);
}

void PairSums::add_gram(const Grouping& grouping, GroupGram& gram) const {
  const std::size_t groups = grouping.groups;
  std::vector<CompensatedSum> half(groups * groups);
  for (std::size_t a = 0; a < blocks_; ++a) {
    const std::size_t row = grouping.group_of[a];
    const CompensatedSum* with_a = &block_gram_[triangle_index(a, 0)];
    for (std::size_t b = 0; b <= a && row != Grouping::left_out;) {
      const std::size_t column = grouping.group_of[b];
      double stretch = 0;
      for (; b <= a && grouping.group_of[b] == column; ++b) {
        stretch += with_a[b].value();
      }
      if (column != Grouping::left_out) {
        half[(row * groups) + column].add(stretch);
      }
    }
  }
  for (std::size_t a = 0; a < groups; ++a) {
    for (std::size_t b = 0; b < groups; ++b) {
      gram(a, b) += half[(a * groups) + b].value() + half[(b * groups) + a].value();
    }
  }
}

double PairSums::nanoseconds_per_point() const {
  return nanoseconds_per_pair_ * static_cast<double>(points_ + rows_per_tile);
}

}  // namespace ksdmon::core
