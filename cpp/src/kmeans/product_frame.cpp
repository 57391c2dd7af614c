#include "kmeans/product_frame.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/row_distance.hpp"
#include "kernels/whiten.hpp"

namespace gmmfast {

ProductFrame::ProductFrame(std::span<const double> centres, const Rows& rows, Index n_additions,
                           const Team& team, const Keep& keep)
    : n_features_(rows.n_features),
      n_centres_(std::ssize(centres) / n_features_),
      rounding_(static_cast<float>(2 * n_additions + 16) * std::numeric_limits<float>::epsilon()),
      origin_(n_features_),
      constants_(n_centres_),
      lengths_(n_centres_) {
  choose_origin(centres, rows.precision);
  // By panels, so that threads do not write to the same cache lines.
  team.for_each(ceil_div(n_centres_, kPanelWidth), 4.0 * double(kPanelWidth * n_features_),
                [&](Index panel) {
                  const Index end = std::min(n_centres_, (panel + 1) * kPanelWidth);
                  for (Index k = panel * kPanelWidth; k < end; ++k)
                    place_centre(k, &centres[k * n_features_], keep);
                });
  constexpr float kLongest = 1e18F;
  longest_ = std::ranges::max(lengths_);
  underflow_ = longest_ < kLongest
                   ? static_cast<float>(8 * n_features_) * std::numeric_limits<float>::min()
                   : std::numeric_limits<float>::infinity();
}

// The error grows with the distance from the origin, so that goes amid the centres, and a few far
// ones must not drag it away.
void ProductFrame::choose_origin(std::span<const double> centres, Precision precision) {
  const Rows view = Rows::contiguous(centres.data(), n_centres_, n_features_);
  std::vector<double> distances(n_centres_);
  const auto move_to_mean_within = [&](double reach) {
    const auto count = std::ranges::count_if(distances, [&](double d) { return d <= reach; });
    std::vector<double> moved = origin_;
    for (Index k = 0; k < n_centres_; ++k) {
      if (distances[k] > reach) continue;
      row_distance<true>(view, k, origin_.data(), 1 / static_cast<double>(count), moved.data());
    }
    origin_ = std::move(moved);
  };
  move_to_mean_within(0);
  for (Index k = 0; k < n_centres_; ++k) distances[k] = row_distance(view, k, origin_.data());
  std::vector<double> ranked = distances;
  std::ranges::nth_element(ranked, ranked.begin() + n_centres_ / 2);
  const double typical = ranked[n_centres_ / 2];
  constexpr double kOutlier = 16;
  if (std::ranges::max(distances) > kOutlier * typical) move_to_mean_within(kOutlier * typical);

  if (precision == Precision::float32) {
    origin_as_float_.assign(origin_.begin(), origin_.end());
    origin_.assign(origin_as_float_.begin(), origin_as_float_.end());
  } else if (std::isnormal(typical)) {
    unit_ = std::ldexp(1.0, std::ilogb(typical) / 2);
  }
}

void ProductFrame::place_centre(Index k, const double* centre, const Keep& keep) {
  thread_local Buffer<Vec<float>> buffer;
  const Index n_vectors = ceil_div(n_features_, kLanes<float>);
  Vec<float>* vectors = buffer.reserve(n_vectors);
  const Placer place = placer();
  Vec<float> squares{};
  for (Index i = 0; i < n_vectors; ++i) {
    const Index j = i * kLanes<float>;
    vectors[i] = place(centre, j, lanes_from<float>(j, n_features_));
    squares = mul_add(vectors[i], vectors[i], squares);
  }
  const float squared_norm = sum_lanes(squares);
  constants_[k] = squared_norm * (1 - rounding_);
  lengths_[k] = std::max(std::sqrt(squared_norm) * kSafety, keep(k, vectors, squared_norm));
}

Column<float> ProductFrame::lengths_of(const Column<float>& centres) const {
  Column<float> lengths;
  for (Index i = 0; i < kStripRows<float>; ++i)
    lengths.values()[i] = lengths_[static_cast<std::int32_t>(centres.values()[i])];
  return lengths;
}

void ProductFrame::set_bounds(const Column<float>& squared_norms, const Column<float>& lengths,
                              const Column<float>& errors, Screening<float>& result) const {
  GMMFAST_UNROLL
  for (int v = 0; v < kStripVectors; ++v) {
    result.base[v] = squared_norms[v] * (1 - rounding_) - underflow_;
    result.margin[v] = 2 * (rounding_ * (squared_norms[v] + lengths[v] * lengths[v]) +
                            errors[v] * lengths[v] + underflow_);
  }
}

}  // namespace gmmfast
