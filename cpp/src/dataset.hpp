#pragma once

#include <string_view>
#include <vector>

#include "gmmfast/rows.hpp"

namespace gmmfast {

/// Rows whose shape and weights have been checked.
///
/// The values have not: that would cost a pass over memory. A NaN or an infinity makes the first
/// real pass come out non-finite, and that pass then calls `reject_non_finite`.
struct Dataset : Rows {
  explicit Dataset(const Rows& rows);

  double total_weight = 0;
  /// A power of two near the largest weight. Kernels divide by it to stay within float32's range.
  double weight_unit = 1;
  Missing missing = Missing::unsupported;  ///< Decides what `reject_non_finite` says.
  bool from_integers = false;      ///< Then no value is to blame, and not all may be at hand.
  const Dataset* whole = nullptr;  ///< If these rows were taken from others, errors name those.

  [[nodiscard]] std::vector<double> gather(const std::vector<Index>& rows) const;
  void require_features(Index expected) const;
  void require_rows_for(Index n_groups, std::string_view argument) const;
  /// Refuses rows that differ, but all by so little that their squared distances underflow.
  void require_no_underflow() const;
  /// Names the first NaN or infinity; if there is none, the arithmetic must have overflowed.
  [[noreturn]] void reject_non_finite() const;
};

}  // namespace gmmfast
