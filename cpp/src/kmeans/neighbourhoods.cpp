#include "kmeans/neighbourhoods.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "kernels/lane_lists.hpp"
#include "kmeans/product_screen.hpp"

namespace gmmfast {
namespace {

/// Sorting, gathering and listing a strip cost as much as screening this many centres.
Index overhead(Index n_features) { return 4 + 1250 / (n_features + 6); }

bool may_pay(const Rows& rows, Index n_centres) {
  constexpr Index kLeastCentres = 64;
  constexpr Index kMostCentres = 4096;  // The table then takes 64 MB.
  // Rows are visited out of order, which is slow if each is spread over many cache lines.
  constexpr Index kMostScatteredFeatures = 48;
  return n_centres >= std::max(kLeastCentres, overhead(rows.n_features) * 4 / 3) &&
         n_centres <= kMostCentres &&
         rows.n_samples >= std::max<Index>(16, n_centres / 64) * n_centres &&
         (rows.column_stride == 1 || rows.n_features <= kMostScatteredFeatures);
}

}  // namespace

Neighbourhoods::Neighbourhoods(const Rows& rows, Index n_centres)
    : n_centres_(n_centres),
      n_features_(rows.n_features),
      n_strips_(strips_for<float>(n_centres)),
      n_to_skip_(may_pay(rows, n_centres) ? 0 : std::numeric_limits<Index>::max()) {}

void Neighbourhoods::record(Work work) {
  strips_done_.fetch_add(work.n_strips, std::memory_order_relaxed);
  centres_listed_.fetch_add(work.n_listed, std::memory_order_relaxed);
}

bool Neighbourhoods::repays(Index set_up) const {
  const Index n_strips = strips_done_;
  return centres_listed_ + overhead(n_features_) * n_strips + set_up <= n_strips * n_centres_;
}

bool Neighbourhoods::prepare(const ProductScreen& screen, std::span<const double> centres,
                             std::span<const Label> labels, const Team& team) {
  if (strips_done_ > 0 && !repays(n_strips_ * n_centres_)) n_to_skip_ = pause_ *= 4;
  strips_done_ = centres_listed_ = 0;
  if (n_to_skip_ > 0) {
    --n_to_skip_;
    return false;
  }
  Column<float>* gaps = gaps_.reserve(n_centres_ * n_strips_);
  const Rows view = Rows::contiguous(centres.data(), n_centres_, n_features_);
  team.for_each(n_strips_, static_cast<double>(2 * n_centres_ * (n_features_ + 6)),
                [&](Index strip) {
                  const RowSelection all{0, n_centres_};
                  screen.lower_bounds(view, all.part(strip * kStripRows<float>, kStripRows<float>),
                                      labels, gaps + strip, n_strips_);
                });
  // The centres move less and less.
  if (std::has_single_bit(static_cast<std::size_t>(++n_prepared_))) plan_tour();
  return true;
}

void Neighbourhoods::plan_tour() {
  std::vector<Label> tour(n_centres_);
  std::iota(tour.begin(), tour.end(), 0);
  places_.assign(n_centres_, 0);
  for (Label place = 1; place < n_centres_; ++place) {
    const float* gaps = gaps_from(tour[place - 1]);
    Index next = place;
    float least = gaps[tour[place]];
    for (Index i = place + 1; i < n_centres_; ++i) {
      if (gaps[tour[i]] < least) least = gaps[tour[next = i]];
    }
    std::swap(tour[place], tour[next]);
    places_[tour[place]] = place;
  }
}

Index Neighbourhoods::list_within(std::span<const Ball> balls, Label* listed) const {
  const Vec<float> below_zero = broadcast(-std::numeric_limits<float>::min());
  Index count = 0;
  for (Label strip = 0; strip < n_strips_; ++strip) {
    Vec<float> depths[] = {below_zero, below_zero,
                           below_zero};  // In the ball that it is deepest in.
    for (const Ball ball : balls) {
      const Column<float>& gaps = gaps_.data()[ball.centre * n_strips_ + strip];
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v)
        depths[v] = lane_max(depths[v], ball.squared_radius - gaps[v]);
    }
    GMMFAST_UNROLL
    for (int v = 0; v < kStripVectors; ++v) {
      const Label first = (strip * kStripVectors + v) * kLanes<float>;
      if (first < n_centres_)
        count += list_lanes<float>(~lanes_not_above(depths[v], below_zero), first, listed + count);
    }
  }
  while (listed[count - 1] >= n_centres_) --count;
  return count;
}

void Neighbourhoods::group(std::span<const Index> rows, const Label* labels,
                           std::int32_t* positions) const {
  std::vector<std::int32_t> starts(n_centres_);
  const Label* places = places_.data();
  for (const Index row : rows) ++starts[places[labels[row]]];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  for (std::int32_t i = 0; i < std::ssize(rows); ++i)
    positions[starts[places[labels[rows[i]]]]++] = i;
}

}  // namespace gmmfast
