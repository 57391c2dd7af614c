#pragma once

#include "gaussian/source.hpp"
#include "gmmfast/gaussian_mixture.hpp"
#include "kernels/buffer.hpp"

namespace gmmfast {

/// The rows of one online step. They may be few, and may lack whole columns, so they are a poor
/// sample of the data. Where a pass has no E-step, gaps take their expectations under the start.
class OnlineBatch final : public Source {
 public:
  OnlineBatch(const Rows& rows, const GaussianMixtureOptions& options, const Team& team);

  [[nodiscard]] Statistics pass(const MomentRequest& request, const Team& team) const override;
  [[nodiscard]] const Dataset& sample_rows() const override { return sample_; }
  [[nodiscard]] const Dataset& observed_rows() const override { return observed_; }
  [[nodiscard]] double total_weight() const override { return total_weight_; }
  [[nodiscard]] bool is_complete() const override { return complete_; }

  /// Whether any observed value of column j is between `least` and `most` away from `centre`.
  [[nodiscard]] bool has_value_around(Index j, double centre, double least, double most) const;

 private:
  /// Sets the total weight, and returns how many values the emptiest column has.
  Index count_observed();
  [[nodiscard]] Statistics expected_overall(const MomentRequest& request, const Team& team) const;

  Dataset rows_;
  MixtureView start_;
  bool complete_;
  double total_weight_;
  Buffer<std::byte> start_row_;  ///< The first mean, in the rows' precision.
  Dataset sample_;
  Dataset observed_;
};

}  // namespace gmmfast
