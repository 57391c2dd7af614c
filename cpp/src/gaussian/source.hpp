// How a mixture fit sees its data. Only the source knows where the rows are and who visits them.
#pragma once

#include "dataset.hpp"
#include "gaussian/moment_pass.hpp"

namespace gmmfast {

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// The merged statistics of all rows. Assignments that name rows (labels, a matrix) can only go
  /// to a MemorySource.
  [[nodiscard]] virtual Statistics pass(const MomentRequest& request, const Team& team) const = 0;

  /// Rows in memory that stand for the data, to start from. They have the data's columns and
  /// precision, and live as long as the source.
  [[nodiscard]] virtual const Dataset& sample_rows() const = 0;

  /// Whether passes are cheap to start, and may run on any thread, several at once.
  [[nodiscard]] virtual bool is_in_memory() const { return true; }

  /// Of all rows.
  [[nodiscard]] virtual double total_weight() const { return sample_rows().total_weight; }

  /// The same rows without any values that were made up to complete them.
  [[nodiscard]] virtual const Dataset& observed_rows() const { return sample_rows(); }

  /// Whether no value is missing. If some are, a pass with an E-step always gives scatter.
  [[nodiscard]] virtual bool is_complete() const { return true; }
};

/// Rows that are all at hand, and so are their own sample.
class MemorySource final : public Source {
 public:
  explicit MemorySource(const Dataset& rows) : rows_(rows) {}

  [[nodiscard]] Statistics pass(const MomentRequest& request, const Team& team) const override {
    return moment_pass(rows_, request, team);
  }
  [[nodiscard]] const Dataset& sample_rows() const override { return rows_; }

 private:
  Dataset rows_;
};

}  // namespace gmmfast
