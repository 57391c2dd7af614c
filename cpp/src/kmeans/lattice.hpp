#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "kernels/lattice_distances.hpp"
#include "team.hpp"

namespace gmmfast {

/// An even grid of 16-bit coordinates that spans the rows. Rows are rounded to it a strip at a
/// time, into memory that the caller holds.
class Lattice {
 public:
  enum class Errors : std::uint8_t { ignore, measure };

  /// The finest lattice about `origin` that holds all rows of positive weight. There is none if
  /// they are all equal, or not finite, or of extreme size.
  static std::optional<Lattice> around(std::vector<double> origin, const Rows& rows,
                                       const Team& team);

  [[nodiscard]] double step() const { return 1 / per_step_; }
  /// Other points can be rounded too, but their distances mean nothing.
  [[nodiscard]] bool holds(const Rows& rows, Index row) const;

  /// Rounds a strip, to `points` from position `first` on. The last row fills a short strip.
  template <Errors Wanted>
  void round(const Rows& rows, RowSelection strip, const LatticePoints& points,
             Index first = 0) const;

 private:
  Lattice(std::vector<double> origin, double reach);

  template <Errors Wanted, class Stored>
  void round_two(const Stored* const* rows, Vec<float>* out, Words* squares,
                 Vec<float>* errors) const;

  std::vector<double> origin_;
  std::vector<float> origin_as_float_;
  std::tuple<std::vector<float>, std::vector<double>> zeros_;  ///< A Tile's origin.
  double per_step_;
};

}  // namespace gmmfast
