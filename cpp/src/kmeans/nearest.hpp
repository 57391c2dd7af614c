// Exact nearest centres at the speed of inexact arithmetic: a screen with known error bounds rules
// out nearly all centres, and float64 decides among those left.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "dataset.hpp"
#include "kmeans/difference_screen.hpp"
#include "kmeans/product_screen.hpp"
#include "kmeans/row_screen.hpp"
#include "team.hpp"

namespace gmmfast {

using AnyScreen =
    std::variant<DifferenceScreen<double>, DifferenceScreen<float>, ProductScreen, RowScreen>;

/// About how many cycles it takes to find one row's nearest centre.
double nearest_cycles(Index n_centres, const Rows& rows);

class NearestCentres {
 public:
  /// The most rows that `find` takes at once. Its outputs need this much room whatever it is given.
  static constexpr Index kBatch = 8 * kStripRows<float>;

  /// Keeps references to `centres` and `rows`.
  NearestCentres(std::span<const double> centres, const Dataset& rows, const Team& team);

  /// Unless `leads` is null, it gets a lower bound on how much farther each row's second-nearest
  /// centre is than its nearest.
  void find(RowSelection selection, Label* labels, double* leads, Hints hints = {}) const {
    find(*rows_, selection, labels, leads, hints);
  }
  /// The same for other rows of the same width and precision.
  void find(const Dataset& source, RowSelection selection, Label* labels, double* leads,
            Hints hints = {}) const;

  /// Returns whether hints that use these neighbourhoods are worth giving.
  bool prepare(Neighbourhoods& neighbourhoods, const Team& team) const;

 private:
  template <class Screen>
  void find_in_strip(const Screen& screen, const Dataset& source, RowSelection strip,
                     RowSelection next, Hints hints, Label* labels, double* leads) const;

  template <class R>
  void settle(const Dataset& source, RowSelection rows, unsigned unsettled,
              std::span<const Label> listed, const Column<R>* scores, int v, Vec<R> limit,
              Label* labels) const;

  std::span<const double> centres_;
  const Dataset* rows_;
  std::vector<Label> all_;  ///< 0, 1, 2 ...
  AnyScreen screen_;
};

}  // namespace gmmfast
