#pragma once

#include <vector>

#include "gmmfast/kmeans.hpp"
#include "kmeans/partition.hpp"

namespace gmmfast {

/// Lloyd's algorithm with scikit-learn's stopping rules, as a model for the EM loop.
class Lloyd {
 public:
  /// Centres are rounded to `precision` at every step, so that the fit predicts its own labels.
  Lloyd(Partition& partition, std::vector<double> centres, Precision precision, double tol);

  double step();
  /// A step in which each centre also stands for earlier rows of this weight. One that gets
  /// no rows stays where it is, since its rows may come later.
  double step_remembering(std::span<const double> earlier_weights);
  [[nodiscard]] bool converged() const { return converged_; }
  [[nodiscard]] const std::vector<double>& parameters() const { return centres_; }

  /// Of each cluster, in the last assignment.
  [[nodiscard]] std::vector<double> weights() const;

  /// Assigns the rows to the final centres.
  KMeansFit finish(Trace trace);

 private:
  bool assign();
  void recount_worn();
  [[nodiscard]] double inertia() const;
  [[nodiscard]] std::vector<double> next_centres(std::span<const double> earlier_weights) const;
  void write_means(const ClusterSums& sums, std::span<const double> earlier_weights,
                   std::vector<double>& centres) const;

  Partition* partition_;
  const Dataset* rows_;
  Precision precision_;
  double tol_;
  std::vector<double> centres_;
  ClusterSums sums_;
  double shift_limit_ = -1;  ///< tol in the data's units; known after the first pass.
  bool centres_moved_ = true;
  bool converged_ = false;
};

}  // namespace gmmfast
