#pragma once

#include <span>

#include "gmmfast/mixture.hpp"
#include "kernels/moments.hpp"
#include "team.hpp"

namespace gmmfast {

/// Moves a pass's sums from the anchors to the new means. `all_sums` holds each component's in
/// turn and then the log-likelihood, in weights of `unit`. shifted(k, j, shift) is coordinate j of
/// anchor k, plus `shift`.
template <class Shifted>
Statistics statistics_from_sums(MomentLayout layout, std::span<const double> all_sums, double unit,
                                const Team& team, const Shifted& shifted) {
  const Index n_components = std::ssize(all_sums) / layout.size();
  const Index d = layout.n_features;
  const bool matrices = layout.moment == Moment::covariances;
  const Index scatter_size = layout.moment == Moment::means ? 0 : d * (matrices ? d : 1);
  Statistics statistics{.n_components = n_components,
                        .n_features = d,
                        .counts = std::vector<double>(n_components),
                        .means = std::vector<double>(n_components * d),
                        .scatter = std::vector<double>(n_components * scatter_size),
                        .log_likelihood = all_sums.back() * unit};
  team.for_each(n_components, 2.0 * static_cast<double>(layout.size()), [&](Index k) {
    const double* sums = &all_sums[k * layout.size()];
    const double* firsts = sums + MomentLayout::first(0);
    const double count = sums[MomentLayout::kCount];
    double* scatter = statistics.scatter.data() + k * scatter_size;
    statistics.counts[k] = count * unit;
    for (Index i = 0; i < d; ++i) {
      const double shift = count > 0 ? firsts[i] / count : 0;
      statistics.means[k * d + i] = shifted(k, i, shift);
      if (layout.moment == Moment::variances) {
        scatter[i] = (sums[layout.square(i)] - shift * firsts[i]) * unit;
      }
      for (Index j = 0; matrices && j <= i; ++j) {
        scatter[i * d + j] = scatter[j * d + i] =
            (sums[layout.product(i, j)] - shift * firsts[j]) * unit;
      }
    }
  });
  return statistics;
}

}  // namespace gmmfast
