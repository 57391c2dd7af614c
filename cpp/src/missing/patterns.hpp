#pragma once

#include <span>
#include <vector>

#include "dataset.hpp"
#include "team.hpp"

namespace gmmfast {

/// Rows grouped by the columns that they miss.
///
/// Pattern 0 is that of the complete rows, even if there are none. The others follow by their
/// number of gaps, which makes loops over gaps predictable. Rows with no observed value are left
/// out.
class Patterns {
 public:
  /// Refuses infinity.
  Patterns(const Dataset& rows, const Team& team);

  [[nodiscard]] Index size() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] std::span<const Index> operator[](Index pattern) const {
    return all().subspan(starts_[pattern], starts_[pattern + 1] - starts_[pattern]);
  }
  [[nodiscard]] std::span<const Index> all() const { return rows_; }
  [[nodiscard]] std::span<const Index> complete() const { return (*this)[0]; }
  [[nodiscard]] std::span<const Index> incomplete() const { return all().subspan(starts_[1]); }

 private:
  std::vector<Index> rows_;
  std::vector<Index> starts_;
};

bool has_missing_values(const Dataset& rows, const Team& team);

}  // namespace gmmfast
