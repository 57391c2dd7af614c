#include "kmeans/nearest.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "errors.hpp"
#include "kernels/row_distance.hpp"

namespace gmmfast {
namespace {

AnyScreen choose_screen(std::span<const double> centres, const Dataset& rows, const Team& team) {
  constexpr Index kMostCentres = Index{1} << 24;  // Screens count centres in floats.
  const Index n_centres = std::ssize(centres) / rows.n_features;
  if (n_centres > kMostCentres) {
    reject("n_clusters must be at most ", kMostCentres, ".");
  }
  // Products are taken in float32 whatever the rows, which repays their set-up from here on.
  // Narrow float32 rows gain only by Neighbourhoods.
  const Index many_centres = rows.precision == Precision::float64 ? 16 : 192;
  // With few centres, and more so with long rows, products cost more to set up than they save.
  const Index few = rows.n_features >= kWideRow ? 6 : 2;
  constexpr Index kLongestRow = 100'000;  // Beyond it, float32's error bound says little.
  const bool few_centres =
      n_centres <= few && rows.column_stride == 1 && rows.n_features <= kLongestRow;
  if (RowScreen::pays(rows, n_centres))
    return AnyScreen(std::in_place_type<RowScreen>, centres, rows, team);
  if ((rows.n_features > DifferenceScreen<float>::kMostFeatures && !few_centres) ||
      (rows.n_features > 1 && n_centres >= many_centres)) {
    return AnyScreen(std::in_place_type<ProductScreen>, centres, rows, team);
  }
  const auto is_float = [](double value) { return static_cast<float>(value) == value; };
  if (rows.precision == Precision::float32 && std::ranges::all_of(centres, is_float)) {
    return DifferenceScreen<float>(centres, rows.n_features);
  }
  return DifferenceScreen<double>(centres, rows.n_features);
}

}  // namespace

double nearest_cycles(Index n_centres, const Rows& rows) {
  const auto d = static_cast<double>(rows.n_features);
  return 2 + d / 2 + static_cast<double>(n_centres) * (d + 6) / 32;
}

NearestCentres::NearestCentres(std::span<const double> centres, const Dataset& rows,
                               const Team& team)
    : centres_(centres),
      rows_(&rows),
      all_(centres.size() / rows.n_features),
      screen_(choose_screen(centres, rows, team)) {
  std::iota(all_.begin(), all_.end(), 0);
}

bool NearestCentres::prepare(Neighbourhoods& neighbourhoods, const Team& team) const {
  const auto* screen = std::get_if<ProductScreen>(&screen_);
  return screen != nullptr && neighbourhoods.prepare(*screen, centres_, all_, team);
}

void NearestCentres::find(const Dataset& source, RowSelection selection, Label* labels,
                          double* leads, Hints hints) const {
  UpcomingRows::fetch_if_short(source, selection);
  std::visit(
      [&]<class Screen>(const Screen& screen) {
        constexpr Index kRows = kStripRows<typename Screen::Real>;
        for (Index i = 0; i < selection.count; i += kRows) {
          find_in_strip(screen, source, selection.part(i, kRows), selection.after(i, kRows), hints,
                        labels + i, leads != nullptr ? leads + i : nullptr);
        }
      },
      screen_);
}

template <class Screen>
void NearestCentres::find_in_strip(const Screen& screen, const Dataset& source, RowSelection strip,
                                   RowSelection next, Hints hints, Label* labels,
                                   double* leads) const {
  using R = typename Screen::Real;
  thread_local Buffer<Column<R>> buffer;
  Column<R>* scores = buffer.reserve(std::ssize(all_));
  Screening<R> screening;
  screening.listed = all_;
  screen.screen(source, strip, next, hints, scores, screening);
  for (Index i = 0; i < kStripRows<R>; ++i)
    labels[i] = static_cast<Label>(screening.leader.values()[i]);

  Column<R> lead;
  for (int v = 0; v < kStripVectors; ++v) {
    const Vec<R> limit = screening.best[v] + screening.margin[v];
    const unsigned unsettled = screening.unsettled(v);
    if (unsettled != 0 && v * kLanes<R> < strip.count) {
      settle(source, strip.part(v * kLanes<R>, kLanes<R>), unsettled, screening.listed, scores, v,
             limit, labels + v * kLanes<R>);
    }
    if (leads == nullptr) continue;
    // A score that overflowed says only that the distance is very large.
    constexpr R kShrink = 1 - 32 * std::numeric_limits<R>::epsilon();
    const Vec<R> second =
        lane_min(screening.second[v], broadcast(std::numeric_limits<R>::max() / 4));
    const Vec<R> gap =
        lane_sqrt(second + screening.base[v]) * kShrink - lane_sqrt(limit + screening.base[v]);
    lead[v] = gap > 0 ? gap : Vec<R>{};
  }
  if (leads == nullptr) return;
  const double unit = screen.unit();
  for (Index i = 0; i < kStripRows<R>; ++i) leads[i] = lead.values()[i] * unit;
}

template <class R>
void NearestCentres::settle(const Dataset& source, RowSelection rows, unsigned unsettled,
                            std::span<const Label> listed, const Column<R>* scores, int v,
                            Vec<R> limit, Label* labels) const {
  struct Candidate {
    Label centre;
    unsigned lanes;
  };
  thread_local Buffer<Candidate> buffer;
  Candidate* candidates = buffer.reserve(std::ssize(listed));
  unsettled &= (1U << static_cast<unsigned>(rows.count)) - 1;
  Index n_candidates = 0;
  for (Index i = 0; i < std::ssize(listed); ++i) {
    const unsigned lanes = lanes_not_above(scores[i][v], limit) & unsettled;
    candidates[n_candidates] = {listed[i], lanes};
    n_candidates += static_cast<Index>(lanes != 0);
  }

  double nearest[kLanes<R>];
  std::ranges::fill(nearest, std::numeric_limits<double>::infinity());
  for (const Candidate candidate : std::span(candidates, n_candidates)) {
    const double* centre = &centres_[candidate.centre * rows_->n_features];
    for (unsigned lanes = candidate.lanes; lanes != 0; lanes &= lanes - 1) {
      const int i = std::countr_zero(lanes);
      const double distance = row_distance(source, rows[i], centre);
      labels[i] = distance < nearest[i] ? candidate.centre : labels[i];
      nearest[i] = std::min(nearest[i], distance);
    }
  }
  for (; unsettled != 0; unsettled &= unsettled - 1) {
    if (std::isinf(nearest[std::countr_zero(unsettled)])) source.reject_non_finite();
  }
}

}  // namespace gmmfast
