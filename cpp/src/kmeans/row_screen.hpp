#pragma once

#include <span>
#include <vector>

#include "kernels/row_products.hpp"
#include "kmeans/neighbourhoods.hpp"
#include "kmeans/product_frame.hpp"

namespace gmmfast {

/// Screens long rows by 16-bit products with the features along the lanes, a few rows at a time.
/// A whole strip of such rows outgrows the first-level cache, and unless the centres are many,
/// transposing it costs as much as the products.
class RowScreen {
 public:
  using Real = float;

  RowScreen(std::span<const double> centres, const Rows& rows, const Team& team);

  /// Whether the processor allows it, and it is the fastest screen.
  static bool pays(const Rows& rows, Index n_centres);

  [[nodiscard]] double unit() const { return frame_.unit(); }

  /// Scores all centres. Each row must be contiguous.
  void screen(const Rows& rows, RowSelection strip, RowSelection next, Hints hints,
              Column<float>* scores, Screening<float>& result) const;

 private:
  /// What rounding a group of rows has found.
  struct Rounded {
    Vec<float> folded_squares;
    float least_step;  ///< With a smaller step, the result is not valid.
  };

  /// A ProductFrame::Keep that rounds the centre.
  float keep_centre(Index k, const Vec<float>* centre, float squared_norm);
  /// The step for vectors whose lanes have at most these sums of squares.
  [[nodiscard]] float step_for(Vec<float> squares) const;
  /// Rounds the rows at these offsets to whole steps, into `x`.
  template <class Stored>
  Rounded round_group(const Stored* data, const Index* offsets, float step, UpcomingGroup& ahead,
                      Vec<float>* x) const;
  template <class Stored>
  void screen_rows(const Stored* data, const Index* offsets, Column<float>* scores,
                   Screening<float>& result) const;

  Index n_features_;
  Index n_vectors_;  ///< Of 16-bit pairs, in a row.
  Index n_centres_;
  Buffer<Vec<float>> centres_;
  std::vector<float> steps_;  ///< Each centre's.
  ProductFrame frame_;        ///< After what keep_centre fills.
  float share_ = 0;           ///< Rounding moved no centre by more than this share of its length.
};

}  // namespace gmmfast
