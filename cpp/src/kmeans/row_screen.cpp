#include "kmeans/row_screen.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace gmmfast {
namespace {

constexpr int kWidth = kLanes<float>;
constexpr Index kGroups = kWidth / kRowGroup;  ///< In a vector of rows.
/// Summing across the lanes of a vector takes at most this many additions in a row.
constexpr Index kFoldings = 4;
constexpr Index kRowsAhead = Index{2} * kRowGroup;
/// A step as a multiple of the least that would do: when it is chosen, and before it is given up.
constexpr float kFreshSlack = 1.25F;
constexpr float kMostSlack = 2.5F;

Buffer<Vec<float>> room_for(Index count) {
  Buffer<Vec<float>> buffer;
  buffer.reserve(count);
  return buffer;
}

/// The most that rounding to whole steps moves a vector, in steps.
float rounding_reach(Index n_features) {
  return std::sqrt(static_cast<float>(n_features)) / 2 * ProductFrame::kSafety;
}

}  // namespace

bool RowScreen::pays(const Rows& rows, Index n_centres) {
  // With fewer centres, differences are as fast. With more, bytes or Neighbourhoods are faster.
  const Index least = rows.precision == Precision::float64 ? 3 : rows.n_features >= 640 ? 4 : 7;
  constexpr Index kMost = 96;
  // A longer row repays more sums across lanes, of which each centre costs one.
  const Index repaid = (rows.n_features * rows.value_bytes() - 512) / 20;
  // RowReader converts integers with a row stride of 0 to Fortran order.
  return has_integer_products() && rows.column_stride == 1 && rows.row_stride != 0 &&
         n_centres >= least && n_centres <= std::min(kMost, repaid);
}

RowScreen::RowScreen(std::span<const double> centres, const Rows& rows, const Team& team)
    : n_features_(rows.n_features),
      n_vectors_(short_vectors_for(n_features_)),
      n_centres_(std::ssize(centres) / n_features_),
      centres_(room_for(round_up(n_centres_, kCentreGroup) * n_vectors_)),
      steps_(n_centres_),
      frame_(centres, rows, 2 * n_vectors_ + kFoldings, team,
             std::bind_front(&RowScreen::keep_centre, this)) {
  for (Index k = 0; k < n_centres_; ++k)
    share_ = std::max(share_, rounding_reach(n_features_) * steps_[k] / frame_.lengths()[k]);
}

// Each lane has its own integer sum, so only a lane's share of a vector must fit kShortLength.
float RowScreen::step_for(Vec<float> squares) const {
  const float underflow = static_cast<float>(n_features_) * std::numeric_limits<float>::min();
  return std::sqrt(max_of_lanes(squares) + underflow) / kShortLength;
}

float RowScreen::keep_centre(Index k, const Vec<float>* centre, float /*squared_norm*/) {
  const Index n_floats = ceil_div(n_features_, kWidth);
  Vec<float> squares{};
  for (Index j = 0; j < n_floats; ++j) squares = mul_add(centre[j], centre[j], squares);
  const float step = steps_[k] = step_for(squares);
  Vec<float>* words = centres_.data() + panel_position<kCentreGroup>(k, 0, n_vectors_);
  for (Index j = 0; j < n_floats; j += 2, words += kCentreGroup) {
    *words = to_short_pairs<Words>(centre[j], j + 1 < n_floats ? centre[j + 1] : Vec<float>{},
                                   broadcast(1 / step));
  }
  return step * kShortLength;  // Keeps the share small even for a centre at the origin.
}

template <class Stored>
[[gnu::noinline]] RowScreen::Rounded RowScreen::round_group(const Stored* data,
                                                            const Index* offsets, float step,
                                                            UpcomingGroup& shared_ahead,
                                                            Vec<float>* x) const {
  // Copies stay in registers.
  UpcomingGroup ahead = shared_ahead;
  const Placer place = frame_.placer();
  const Stored* rows[kRowGroup];
  for (int i = 0; i < kRowGroup; ++i) rows[i] = data + offsets[i];

  const Vec<float> scale = broadcast(1 / step);
  Vec<float> squares[kRowGroup] = {};
  place.for_each_word(n_features_, [&](const auto& placed) __attribute__((always_inline)) {
    Vec<float> words[kRowGroup];
    GMMFAST_UNROLL
    for (int i = 0; i < kRowGroup; ++i) {
      if (i % 2 == 0) ahead.step();
      const auto [low, high] = placed(rows[i]);
      squares[i] = mul_add(low, low, mul_add(high, high, squares[i]));
      words[i] = to_short_pairs<Words>(low, high, scale);
    }
    GMMFAST_UNROLL
    for (const Vec<float> word : words) *x++ = word;
  });
  shared_ahead = ahead;
  return {sum_lanes_of_each<float, kRowGroup>(squares),
          step_for(lane_max(lane_max(squares[0], squares[1]), lane_max(squares[2], squares[3])))};
}

void RowScreen::screen(const Rows& rows, RowSelection strip, RowSelection next, Hints /*hints*/,
                       Column<float>* scores, Screening<float>& result) const {
  Index offsets[kStripRows<float> + kRowsAhead];
  for (Index i = 0; i < kStripRows<float> + kRowsAhead; ++i) {
    const Index beyond = i - kStripRows<float>;
    const Index row = beyond >= 0 && beyond < next.count
                          ? std::min(next[beyond], rows.n_samples - 1)
                          : strip[std::min(i, strip.count - 1)];
    offsets[i] = row * rows.row_stride;
  }
  with_storage<double>(rows, [&](const auto* data) { screen_rows(data, offsets, scores, result); });
}

template <class Stored>
void RowScreen::screen_rows(const Stored* data, const Index* offsets, Column<float>* scores,
                            Screening<float>& result) const {
  thread_local Buffer<Vec<float>> buffer;
  Vec<float>* folded = buffer.reserve(kGroups * n_centres_ + kRowGroup * n_vectors_);
  Vec<float>* x = folded + kGroups * n_centres_;
  const Index n_fetches = (2 + ceil_div(n_centres_, kCentreGroup)) * n_vectors_;
  Column<float> squared_norms;
  Column<float> errors;
  Ranking<float> ranking(scores);
  float step = 1;
  for (int v = 0; v < kStripVectors; ++v) {
    Vec<float> squares[kGroups];
    float row_steps[kWidth];
    for (Index group = 0; group < kGroups; ++group, offsets += kRowGroup) {
      const UpcomingGroup upcoming(data, offsets + kRowsAhead, n_features_, n_fetches);
      UpcomingGroup ahead = upcoming;
      // The last group's step mostly suits this one, so one pass both measures and rounds it.
      Rounded rounded = round_group(data, offsets, step, ahead, x);
      if (!(step >= rounded.least_step && step <= kMostSlack * rounded.least_step)) {
        step = kFreshSlack * rounded.least_step;
        rounded = round_group(data, offsets, step, ahead = upcoming, x);
      }
      squares[group] = rounded.folded_squares;
      std::fill_n(row_steps + group * kRowGroup, kRowGroup, step);
      row_products(x, centres_.data(), n_vectors_, n_centres_, ahead,
                   [=](Index k, Vec<float> sums) { folded[k * kGroups + group] = sums; });
    }
    const Vec<float> steps = load<float>(row_steps);
    squared_norms[v] = sum_lanes_of_each<float, kWidth, kRowGroup>(squares);
    errors[v] = ProductFrame::errors_of_rounding(steps * rounding_reach(n_features_),
                                                 squared_norms[v], share_);
    for (Index k = 0; k < n_centres_; ++k) {
      const Vec<float> sum = sum_lanes_of_each<float, kWidth, kRowGroup>(folded + k * kGroups);
      const Vec<float> score =
          mul_add(sum * steps, broadcast(-2 * steps_[k]), broadcast(frame_.constants()[k]));
      ranking.offer(k, k, v, mul_subtract_from(errors[v], broadcast(frame_.lengths()[k]), score));
    }
  }
  ranking.write(result);
  frame_.set_bounds(squared_norms, frame_.lengths_of(result.leader), errors, result);
}

}  // namespace gmmfast
