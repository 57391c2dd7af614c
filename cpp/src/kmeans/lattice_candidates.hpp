#pragma once

#include <numeric>
#include <vector>

#include "kmeans/allowance.hpp"
#include "kmeans/lattice.hpp"

namespace gmmfast {

/// A few rows to which every row's distance is wanted, as with Points, but between the nearest
/// points of a lattice. That takes half of float32's operations, for rows of either precision.
class LatticeCandidates {
 public:
  /// The unit of `measure`'s distances, in the lattice's steps.
  static constexpr double kUnit = 2;

  /// Keeps a reference to `rows`, and as many of them rounded as memory allows.
  LatticeCandidates(const Rows& rows, Lattice lattice, const Team& team)
      : rows_(&rows),
        lattice_(std::move(lattice)),
        n_kept_(rows_within_allowance(rows, LatticePoints::bytes_each(rows.n_features)) / kRows *
                kRows) {
    kept_.reserve(n_kept_, rows.n_features);
    team.for_each(n_kept_ / kRows, static_cast<double>(kRows * rows.n_features), [&](Index strip) {
      lattice_.round<Lattice::Errors::ignore>(rows, {strip * kRows, kRows}, kept_, strip * kRows);
    });
  }

  void assign(const std::vector<Index>& listed) {
    size_ = std::ssize(listed);
    points_.reserve(size_, rows_->n_features);
    const RowSelection all{0, size_, listed.data()};
    for (Index first = 0; first < size_; first += kRows)
      lattice_.round<Lattice::Errors::ignore>(*rows_, all.part(first, kRows), points_, first);
    panels_.assign(points_, ceil_div(size_, kLanes<float>));
  }

  [[nodiscard]] Index size() const { return size_; }

  /// Strips are rounded one by one, so a tile only says which rows.
  static RowSelection tile(const Rows& /*rows*/, RowSelection selection) { return selection; }

  /// Calls sink(k, v, squared distance) for every candidate k, in order, and strip vector v.
  template <class Sink>
  void measure(RowSelection tile, Index strip, const Sink& sink) const {
    const RowSelection selection = tile.part(strip * kRows, kRows);
    const bool is_kept = selection.first < n_kept_;
    thread_local LatticePoints scratch;
    if (!is_kept) {
      scratch.reserve(kRows, rows_->n_features);
      lattice_.round<Lattice::Errors::ignore>(*rows_, selection, scratch);
    }
    const LatticePoints& rounded = is_kept ? kept_ : scratch;
    Index listed[kRows];
    std::iota(listed, listed + kRows, is_kept ? selection.first : 0);
    const Index n_panels = ceil_div(size_, kLanes<float>);
    ReadAhead ahead(is_kept ? kept_.as_rows() : *rows_, selection.first + kRows, kRows);
    ahead.from_the_start();
    const Index pace =
        ahead.pace_for(ceil_div(n_panels, 2) * kRows / kLatticeRows * rounded.n_vectors());
    for (Index first = 0; first < n_panels; first += 2) {
      with_constant<2>(std::min<Index>(2, n_panels - first), [&](auto count) {
        Square<float> squares[count][kStripVectors];
        for (Index done = 0; done < kRows; done += kLatticeRows) {
          distances_to_panels<count>(
              rounded, listed + done, panels_, first,
              [&]() __attribute__((always_inline)) { ahead.step(pace); },
              [&](Index row, const Words* squared) __attribute__((always_inline)) {
                const auto i = static_cast<std::size_t>(row - listed[0]);
                for (int p = 0; p < count; ++p)
                  squares[p][i / kLanes<float>].packet[i % kLanes<float>] = quarters_of(squared[p]);
              });
        }
        for (int p = 0; p < count; ++p) {
          const Index k = (first + p) * kLanes<float>;
          for (int v = 0; v < kStripVectors; ++v) {
            transpose(squares[p][v]);
            for (Index i = 0; i < std::min<Index>(kLanes<float>, size_ - k); ++i)
              sink(k + i, v, squares[p][v].packet[i]);
          }
        }
      });
    }
  }

 private:
  static constexpr Index kRows = kStripRows<float>;

  const Rows* rows_;
  Lattice lattice_;
  Index n_kept_;
  LatticePoints kept_;
  Index size_ = 0;
  LatticePoints points_;
  LatticePanels panels_;
};

}  // namespace gmmfast
