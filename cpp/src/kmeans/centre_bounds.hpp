#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "dataset.hpp"
#include "kmeans/lattice.hpp"

namespace gmmfast {

/// Exact nearest centres for long rows, from a lower bound on each row's distance to each centre
/// (Elkan's). Only the centres that their bound does not rule out are measured, on a Lattice, and
/// float64 decides among those that it cannot tell apart.
///
/// A bound takes two bytes, and all of them less than a quarter of the rows' own size. With many
/// centres, only the first rows therefore have any.
class CentreBounds {
 public:
  /// Whether the shape and the processor allow them to pay.
  static bool may_pay(const Rows& rows, Index n_centres);

  /// Null if the lattice would be too coarse for rows this far from their centres.
  static std::unique_ptr<CentreBounds> make(const Dataset& rows, std::span<const double> centres,
                                            double typical_distance, const Team& team);

  CentreBounds(const Dataset& rows, Index n_centres, Lattice lattice, const Team& team);

  /// The rows before this one have bounds.
  [[nodiscard]] Index n_rows() const { return n_rows_; }

  /// Keeps a reference to `centres`. If it returns false, this object is of no further use.
  bool move_to(std::span<const double> centres);

  /// As NearestCentres::find, given a recent label for every row. Calls on other rows may be
  /// concurrent.
  void find(RowSelection selection, const Label* last_labels, Label* labels, double* leads) const;

 private:
  struct Strip;

  /// A distance between lattice points, in whole pairs of steps, rounded down.
  using Distance = std::int32_t;
  /// A bound in the high half and its centre in the low, so that the least key names the leader.
  using Keys = IntVec<float>;

  [[nodiscard]] bool lose_to_bytes() const;
  [[nodiscard]] Words* bounds_of(Index row) const { return bounds_.data() + row * n_vectors_; }
  void set_bound(Words* bounds, Index k, Distance distance) const;
  template <class Visit>
  void for_each_key(const Words* bounds, const Visit& visit) const;
  Index list_within(const Words* bounds, Distance limit, LatticePair first,
                    LatticePair* listed) const;

  void list_rivals(Strip& strip, const Label* last_labels) const;
  void measure_pairs(const Strip& strip, PacedRows& ahead) const;
  void measure_all(const Strip& strip, PacedRows& ahead) const;
  void choose(const Strip& strip, Label* labels, double* leads) const;
  [[nodiscard]] Label settle(const Strip& strip, Index i, Distance limit) const;

  const Dataset* rows_;
  Team team_;
  Index n_centres_;
  Index n_vectors_;  ///< Of a row's bounds. Each holds one panel's in its low halves, then another.
  Index n_rows_;
  Index most_rivals_;  ///< With more, measuring all centres at once is cheaper.
  Lattice lattice_;
  Index n_passes_ = 0;
  mutable std::atomic<Index> n_crowded_ = 0;  ///< Rows that had too many rivals, in this pass.

  std::span<const double> centres_;
  LatticePoints points_;
  LatticePanels panels_;
  float largest_error_ = 0;
  Distance horizon_ = 0;  ///< How far the centres may drift in the next few passes.

  /// Each bound plus its centre's drift at the time, so that moving the centres rewrites none.
  Buffer<Words> bounds_;
  std::vector<Distance> drift_;
  std::vector<std::int32_t> key_offsets_;
};

}  // namespace gmmfast
