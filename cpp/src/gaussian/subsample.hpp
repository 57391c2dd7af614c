#pragma once

#include <optional>
#include <vector>

#include "dataset.hpp"
#include "gaussian/estimate.hpp"
#include "random.hpp"
#include "row_copy.hpp"

namespace gmmfast {

/// A weighted copy of some rows, whose weights add up to about those of all.
class Subsample {
 public:
  /// About `size` rows. Rows that a rough fit explains badly are drawn more often and weigh less,
  /// so that a small, distant cluster is not lost.
  Subsample(const Problem& problem, Index size, Random random, const Team& team);

  [[nodiscard]] const Source& source() const { return source_; }

 private:
  Dataset draw(const Problem& problem, Index size, Random random, const Team& team);

  std::optional<RowCopy> copy_;
  std::vector<double> weights_;
  MemorySource source_;
};

}  // namespace gmmfast
