#pragma once

#include <list>
#include <optional>

#include "gaussian/estimate.hpp"
#include "gaussian/subsample.hpp"
#include "random.hpp"

namespace gmmfast {

/// Where starts are found: a plain mixture of some rows in memory that stand for a problem's data.
class SampleProblem {
 public:
  /// Begins with the source's sample rows.
  explicit SampleProblem(const Problem& whole);

  /// Moves to a subsample, if there are many more rows than a search needs. Returns how many rows
  /// there were for each one left. An earlier copy of problem() stays valid.
  double thin_out(Random random, const Team& team);

  [[nodiscard]] const Problem& problem() const { return problem_; }

  /// Readies an estimate from these rows for all rows.
  [[nodiscard]] Estimate for_all_rows(Estimate estimate) const;

 private:
  void move_to(const Source& source);

  MemorySource source_;
  std::optional<Subsample> subsample_;
  std::list<Columns> columns_;  ///< Of each source that is not all the data.
  Problem problem_;
};

}  // namespace gmmfast
