// Cutting rows into blocks and adding up the blocks' results.
//
// The cut depends on the problem's shape alone and the sum runs in block order, so no bit of a
// result depends on the number of threads.
#pragma once

#include <algorithm>
#include <span>

#include "gmmfast/rows.hpp"
#include "kernels/buffer.hpp"
#include "team.hpp"

namespace gmmfast {

struct RowRange {
  Index first = 0;
  Index count = 0;

  [[nodiscard]] Index end() const { return first + count; }

  /// Calls visit(piece) on consecutive pieces of at most `size` rows.
  template <class Visit>
  void in_pieces(Index size, const Visit& visit) const {
    for (Index row = first; row < end(); row += size) {
      visit(RowRange{row, std::min(size, end() - row)});
    }
  }
};

class Blocks {
 public:
  /// Blocks are whole multiples of `granule` rows, and hold about `least_rows` or more.
  Blocks(Index n_samples, double cycles_per_row, Index granule, Index least_rows = 0)
      : n_samples_(n_samples), cycles_(cycles_per_row * static_cast<double>(n_samples)) {
    // Enough blocks to balance many threads, each long enough to hide its set-up, and none so long
    // that an interrupt has to wait or a float32 partial sum loses digits.
    constexpr Index kWantedBlocks = 128;
    constexpr double kLeastCycles = 40'000;
    constexpr double kMostCycles = 50'000'000;
    constexpr Index kMostRows = 16'384;
    Index rows = std::max(n_samples / kWantedBlocks, Index(kLeastCycles / cycles_per_row));
    rows = std::max(std::min(rows, kMostRows), least_rows);
    rows = std::clamp<Index>(Index(kMostCycles / cycles_per_row), 1, std::max<Index>(rows, 1));
    // With only a few blocks, an odd one out would leave threads idle for a noticeable time.
    Index count = ceil_div(n_samples, rows);
    if (count > 2) count = round_up(count, 4);
    rows_ = count == 0 ? 1 : round_up(ceil_div(n_samples, count), granule);
  }

  [[nodiscard]] Index size() const { return ceil_div(n_samples_, rows_); }

  [[nodiscard]] RowRange range(Index block) const {
    return {block * rows_, std::min(rows_, n_samples_ - block * rows_)};
  }

  /// Calls visit(range) on every block.
  template <class Visit>
  void for_each(const Team& team, const Visit& visit) const {
    team.for_work(cycles_).for_each_by_stretch(size(), [&](Index block) { visit(range(block)); });
  }

  /// Calls visit(range, partial) on every block with a zeroed partial result as long as `total`,
  /// and adds those to `total`.
  template <class Visit>
  void sum(const Team& whole_team, std::span<double> total, const Visit& visit) const {
    const Team team = whole_team.for_work(cycles_);
    const Index width = std::ssize(total);
    const Index stride = round_up(width, kCacheLine / Index{sizeof(double)});
    const Index n_slots = slots_for(team, stride);
    Buffer<double> buffer;
    double* slots = buffer.reserve(n_slots * stride);
    RowRange{0, size()}.in_pieces(n_slots, [&](RowRange wave) {
      team.for_each_by_stretch(wave.count, [&](Index slot) {
        std::fill_n(slots + slot * stride, width, 0.0);
        visit(range(wave.first + slot), slots + slot * stride);
      });
      constexpr Index kSlice = 256;
      team.for_each(ceil_div(width, kSlice), double(wave.count * kSlice) / 2, [&](Index slice) {
        const Index end = std::min(width, (slice + 1) * kSlice);
        for (Index slot = 0; slot < wave.count; ++slot) {
          for (Index i = slice * kSlice; i < end; ++i) total[i] += slots[slot * stride + i];
        }
      });
      if (wave.end() < size()) team.checkpoint();
    });
  }

 private:
  /// How many partial results are held at once.
  [[nodiscard]] Index slots_for(const Team& team, Index stride) const {
    if (size() == 1 || team.size() == 1) return 1;
    constexpr Index kValuesPerThread = Index{1} << 17;
    return std::min(size(), team.size() * std::max<Index>(kValuesPerThread / stride, 1));
  }

  Index n_samples_;
  double cycles_;
  Index rows_;
};

}  // namespace gmmfast
