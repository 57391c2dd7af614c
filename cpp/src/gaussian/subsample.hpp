#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "dataset.hpp"
#include "gaussian/estimate.hpp"
#include "kernels/buffer.hpp"
#include "random.hpp"

namespace gmmfast {

/// A weighted copy of some rows, whose weights add up to about those of all.
class Subsample {
 public:
  /// About `size` rows. Rows that a rough fit explains badly are drawn more often and weigh less,
  /// so that a small, distant cluster is not lost.
  Subsample(const Problem& problem, Index size, Random random, const Team& team);

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] const Columns& columns() const { return columns_; }

 private:
  Rows draw(const Problem& problem, Index size, Random random, const Team& team);
  Rows copy(const Dataset& rows, const std::vector<Index>& chosen, const Team& team);

  std::tuple<Buffer<float>, Buffer<double>> values_;
  std::vector<double> weights_;
  MemorySource source_;
  Columns columns_;
};

/// The problem itself; or, if it has many rows, the same on a subsample.
class SmallProblem {
 public:
  SmallProblem(const Problem& whole, Random random, const Team& team);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  /// How many rows the whole has for each of these.
  [[nodiscard]] double ratio() const;
  /// Without a subsample's floors: a component that collapsed on few rows may be healthy on all.
  [[nodiscard]] Estimate for_all_rows(Estimate estimate) const;

 private:
  const Problem* whole_;
  Problem problem_;
  std::optional<Subsample> subsample_;
};

}  // namespace gmmfast
