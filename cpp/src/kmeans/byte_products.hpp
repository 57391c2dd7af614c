#pragma once

#include <vector>

#include "kernels/grid_ranking.hpp"
#include "kmeans/product_frame.hpp"

namespace gmmfast {

/// ProductScreen's scores from bytes: twice as fast as from 16 bits, but good to only about a
/// percent of |x| |c|. Each row and each centre has its own scale.
///
/// Narrow sums (see kNarrowByteSums) take a long row in several runs of features.
class ByteProducts {
 public:
  using Grid = GridRanking<float>;

  static constexpr int kBytesPerWord = 4;

  /// Whether the processor and the shape allow them to pay.
  static bool pay(Index n_centres, Index n_features);

  ByteProducts(Index n_centres, Index n_features);

  /// A ProductFrame::Keep, for a finite centre.
  float keep_centre(Index k, Vec<float>* vectors);

  /// Screens the listed centres. `x` must be padded with zeros to whole words.
  Grid rank(const Column<float>* x, const Column<float>& squared_norms, const ProductFrame& frame,
            UpcomingRows next, Column<float>* scores, Screening<float>& result) const;

 private:
  /// A strip in signed bytes.
  struct Rounded {
    Column<float>* words;
    Column<float>* starts;  ///< For each run: sums that undo the offset of the centres' bytes.
    Column<float> steps;
    Column<float> moved;  ///< How far rounding moved each row.
  };

  [[nodiscard]] Index words_in_run(Index run) const;
  template <bool Signed, class Read>
  Vec<float> least_step(const Read& read) const;
  [[nodiscard]] Rounded round(const Column<float>* x) const;

  Index n_features_;
  Index n_places_;  ///< For centres, in whole panels.
  Index n_words_;
  Index n_runs_;
  Index run_words_;  ///< In each run but the last.
  float typical_error_;
  std::vector<float> panels_;  ///< Bit patterns of unsigned bytes, for each run in turn.
  std::vector<float> scales_;
};

}  // namespace gmmfast
