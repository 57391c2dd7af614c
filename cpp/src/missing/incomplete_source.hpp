#pragma once

#include "gaussian/source.hpp"
#include "gmmfast/gaussian_mixture.hpp"
#include "missing/filled_rows.hpp"
#include "missing/incomplete_rows.hpp"

namespace gmmfast {

/// Rows in memory, in which NaN marks a missing value.
///
/// A pass with an E-step gives the exact expected statistics. Everything else, which serves only
/// to find a start and a scale for floors, sees a copy in which the gaps hold random draws.
class IncompleteSource final : public Source {
 public:
  IncompleteSource(const Dataset& rows, const GaussianMixtureOptions& options, const Team& team);

  [[nodiscard]] Statistics pass(const MomentRequest& request, const Team& team) const override;
  [[nodiscard]] const Dataset& sample_rows() const override { return filled_; }
  [[nodiscard]] const Dataset& observed_rows() const override { return rows_.rows(); }
  [[nodiscard]] bool is_complete() const override { return rows_.patterns().incomplete().empty(); }

 private:
  [[nodiscard]] Mixture rough_fit(Index n_components, std::uint64_t seed, const Team& team) const;

  IncompleteRows rows_;
  FilledRows draws_;
  Dataset filled_;
};

}  // namespace gmmfast
