// Putting fitted components into a predictable order.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "gmmfast/iteration.hpp"

namespace gmmfast {

/// For each new position, the component that goes there.
inline std::vector<Index> sorted_components(ComponentOrder order, std::span<const double> weights,
                                            std::span<const double> means) {
  const auto n_features = means.size() / weights.size();
  std::vector<Index> components(weights.size());
  std::iota(components.begin(), components.end(), 0);
  std::ranges::stable_sort(components, [&](Index a, Index b) {
    if (order == ComponentOrder::by_weight) return weights[a] > weights[b];
    return std::ranges::lexicographical_compare(means.subspan(a * n_features, n_features),
                                                means.subspan(b * n_features, n_features));
  });
  return components;
}

/// Rearranges an array whose first axis runs over components.
template <class T>
void rearrange(std::vector<T>& values, const std::vector<Index>& components) {
  const Index width = std::ssize(values) / std::ssize(components);
  const std::vector<T> before = values;
  auto out = values.begin();
  for (const Index k : components) out = std::copy_n(before.begin() + k * width, width, out);
}

}  // namespace gmmfast
