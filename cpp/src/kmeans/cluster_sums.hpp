#pragma once

#include <span>
#include <vector>

#include "dataset.hpp"
#include "kernels/row_distance.hpp"

namespace gmmfast {

/// Running float64 sums over each cluster's rows, about a fixed anchor for each cluster.
///
/// Only rows that change cluster are visited, so late iterations cost almost nothing. Subtracting
/// a row that leaves can cancel digits; the sums therefore also record all that ever entered, which
/// tells when a cluster must be counted afresh.
class ClusterSums {
 public:
  /// A cluster's record: these fields, then the weighted deviations' sum for each feature.
  enum Field : std::uint8_t {
    kRows,
    kWeight,
    kSquares,
    kWeightEntered,
    kSquaresEntered,
    kDeviations
  };

  ClusterSums(std::vector<double> anchors, Index n_features)
      : n_features_(n_features),
        anchors_(std::move(anchors)),
        records_(n_clusters() * record_size()) {}

  [[nodiscard]] Index n_clusters() const { return std::ssize(anchors_) / n_features_; }
  [[nodiscard]] Index record_size() const { return kDeviations + n_features_; }
  [[nodiscard]] const double* anchor(Index k) const { return &anchors_[k * n_features_]; }
  [[nodiscard]] double get(Index k, Field field) const {
    return records_[k * record_size() + field];
  }
  [[nodiscard]] bool is_empty(Index k) const { return get(k, kRows) == 0; }
  std::span<double> records() { return records_; }

  /// Records that rows with these totals enter (sign 1) or leave (sign -1) a cluster. Their
  /// deviations are for the caller to add.
  static void transfer(double* record, double sign, double n_rows, double weight, double squares) {
    record[kRows] += sign * n_rows;
    record[kWeight] += sign * weight;
    record[kSquares] += sign * squares;
    if (sign < 0) return;
    record[kWeightEntered] += weight;
    record[kSquaresEntered] += squares;
  }

  /// Records in `records`, laid out like this object's, that a row enters or leaves cluster k.
  GMMFAST_INLINE void transfer_row(const Rows& rows, Index row, double weight, Index k, double sign,
                                   double* records) const {
    double* record = records + k * record_size();
    const double distance =
        row_distance<true>(rows, row, anchor(k), sign * weight, record + kDeviations);
    transfer(record, sign, 1, weight, weight * distance);
  }

  /// Empties cluster k and anchors it at `point`.
  void reset(Index k, const double* point);
  void write_mean(Index k, double* mean) const;
  /// The weighted sum of squared distances from cluster k's rows to `point`.
  [[nodiscard]] double inertia(Index k, const double* point) const;
  /// The same over all clusters, each to its own centre.
  [[nodiscard]] double inertia(std::span<const double> centres) const;
  /// Whether cancellation may have cost cluster k more than three digits.
  [[nodiscard]] bool is_worn(Index k) const;
  /// The mean over the features of the variance of all rows.
  [[nodiscard]] double mean_variance() const;

 private:
  [[nodiscard]] const double* deviations(Index k) const {
    return &records_[k * record_size() + kDeviations];
  }

  Index n_features_;
  std::vector<double> anchors_;
  std::vector<double> records_;
};

}  // namespace gmmfast
