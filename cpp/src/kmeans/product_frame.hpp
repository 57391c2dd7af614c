#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/screening.hpp"
#include "kmeans/placer.hpp"
#include "team.hpp"

namespace gmmfast {

/// The origin and unit in which screens take |x|² - 2 x·c + |c|² in float32, whatever the rows'
/// precision, and the bounds on what rounding does to it.
class ProductFrame {
 public:
  /// Takes centre k in this frame, padded with zeros, and its squared length. It may overwrite the
  /// centre, and returns a length that the bounds are to assume at least. Calls may be concurrent.
  using Keep = std::function<float(Index k, Vec<float>* centre, float squared_norm)>;

  /// Covers the rounding in the bounds' own arithmetic.
  static constexpr float kSafety = 1.01F;

  /// No term of a row's sums may pass through more than `n_additions`.
  ProductFrame(std::span<const double> centres, const Rows& rows, Index n_additions,
               const Team& team, const Keep& keep);

  /// The length that is 1 in this frame. Only float64 rows are rescaled.
  [[nodiscard]] double unit() const { return unit_; }
  /// float32 moves a squared distance by at most this times |x|² + |c|².
  [[nodiscard]] float rounding() const { return rounding_; }
  /// Each |c|², less its share of the rounding.
  [[nodiscard]] const float* constants() const { return constants_.data(); }
  /// Each at least |c|.
  [[nodiscard]] const float* lengths() const { return lengths_.data(); }
  [[nodiscard]] float longest() const { return longest_; }

  [[nodiscard]] Placer placer() const {
    return {origin_.data(), origin_as_float_.data(), 1 / unit_};
  }

  /// The `errors` for set_bounds, if rounding to integers moved the rows by at most `moved`, and
  /// each centre by at most `share` of its length.
  GMMFAST_INLINE static Vec<float> errors_of_rounding(Vec<float> moved, Vec<float> squared_norms,
                                                      float share) {
    // With primes for rounded vectors, |x·c - x'·c'| <= |x - x'| |c| + |x'| |c - c'|.
    return 2 * kSafety * (moved + share * (lane_sqrt(squared_norms) + moved));
  }

  [[nodiscard]] Column<float> lengths_of(const Column<float>& centres) const;
  /// Sets the base and margin for scores constants[k] - 2 x·c. `lengths` are at least the leaders'.
  /// Coarser arithmetic moved centre k's score by at most errors * lengths()[k].
  void set_bounds(const Column<float>& squared_norms, const Column<float>& lengths,
                  const Column<float>& errors, Screening<float>& result) const;

 private:
  void choose_origin(std::span<const double> centres, Precision precision);
  void place_centre(Index k, const double* centre, const Keep& keep);

  Index n_features_;
  Index n_centres_;
  float rounding_;
  double unit_ = 1;
  float longest_ = 0;
  float underflow_ = 0;  ///< Infinite if the centres are too large for float32.
  std::vector<double> origin_;
  std::vector<float> origin_as_float_;
  std::vector<float> constants_;
  std::vector<float> lengths_;
};

}  // namespace gmmfast
