#include "gaussian/subsample.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "blocks.hpp"
#include "gaussian/scoring.hpp"
#include "gaussian/starts.hpp"
#include "kernels/simd.hpp"

namespace gmmfast {
namespace {

constexpr Index kStrata = 48;
/// Of the sample's size: how many rows each stratum keeps, if it has them.
constexpr double kStratumShare = 1.0 / 32;

Dataset taken_from(const Dataset& whole, const Rows& part) {
  Dataset rows(part);
  rows.whole = &whole;
  return rows;
}

Dataset some_of(const Dataset& rows, RowRange range) {
  Rows part = static_cast<const Rows&>(rows);
  part.data =
      static_cast<const char*>(rows.data) + range.first * rows.row_stride * rows.value_bytes();
  part.n_samples = range.count;
  part.weights = nullptr;
  return taken_from(rows, part);
}

/// Sorts the rows into octaves of how far their log density lies below the pilot's mean.
std::vector<std::uint8_t> stratify(const Dataset& rows, const Mixture& pilot, double typical,
                                   const Team& team) {
  std::vector<std::uint8_t> strata(rows.n_samples);
  const double per_deviation = 1 / std::sqrt(2.0 * static_cast<double>(rows.n_features));
  Blocks(rows.n_samples, pass_cycles(pilot, rows.precision), 1, 4096)
      .for_each(team, [&](RowRange block) {
        with_precision(rows.precision, [&]<class T>(T) {
          std::vector<T> log_densities(block.count);
          score_rows(pilot.view(), some_of(rows, block), RowOutput::log_density,
                     log_densities.data(), team.alone());
          for (Index i = 0; i < block.count; ++i) {
            const double excess =
                std::clamp((typical - log_densities[i]) * per_deviation, 0.0, 0x1p46);
            strata[block.first + i] =
                static_cast<std::uint8_t>(std::bit_width(static_cast<std::uint64_t>(excess)));
          }
        });
      });
  return strata;
}

struct Draw {
  std::vector<Index> rows;
  std::vector<double> weights;
};

/// Takes each row with its chance, and divides its weight by that. It walks along the chances and
/// takes a row wherever they pass a random mark in each unit, which spreads the rows evenly.
template <class Chance>
Draw draw_rows(const Dataset& rows, const Chance& chance_of, Random random, const Team& team) {
  constexpr Index kPieceRows = 16'384;
  std::vector<Draw> pieces(ceil_div(rows.n_samples, kPieceRows));
  team.for_each(std::ssize(pieces), [&](Index piece) {
    Random marks = random.fork(piece);
    Draw draw;
    double mark = marks.uniform();
    double until_mark = mark;
    const Index end = std::min((piece + 1) * kPieceRows, rows.n_samples);
    for (Index row = piece * kPieceRows; row < end; ++row) {
      const double chance = chance_of(row);
      if (chance < 1) {
        until_mark -= chance;
        if (until_mark >= 0) [[likely]]
          continue;
        const double next_mark = marks.uniform();
        until_mark = std::max(until_mark + 1 - mark + next_mark, 0.0);
        mark = next_mark;
      }
      draw.rows.push_back(row);
      draw.weights.push_back(rows.weight(row) / std::min(chance, 1.0));
    }
    pieces[piece] = std::move(draw);
  });
  Draw all;
  for (const Draw& piece : pieces) {
    all.rows.insert(all.rows.end(), piece.rows.begin(), piece.rows.end());
    all.weights.insert(all.weights.end(), piece.weights.begin(), piece.weights.end());
  }
  return all;
}

}  // namespace

Subsample::Subsample(const Problem& problem, Index size, Random random, const Team& team)
    : source_(draw(problem, size, random, team)) {}

Dataset Subsample::draw(const Problem& problem, Index size, Random random, const Team& team) {
  const Dataset& rows = problem.source->sample_rows();
  const auto draw_with = [&](const auto& chance_of) {
    Draw drawn = draw_rows(rows, chance_of, Random(random.bits()), team);
    weights_ = std::move(drawn.weights);
    Rows view = copy_.emplace(rows, drawn.rows, team).view();
    view.weights = weights_.data();
    return taken_from(rows, view);
  };

  const double rate = static_cast<double>(size) / rows.total_weight;
  const double pilot_rate =
      std::min(rate, std::max(2000.0, 20.0 * static_cast<double>(problem.shape.n_components)) /
                         rows.total_weight);
  const MemorySource uniform(draw_with([&](Index row) { return pilot_rate * rows.weight(row); }));
  const Dataset& few = uniform.sample_rows();
  const Columns columns(uniform);
  EmStep step({&uniform,
               &columns,
               {CovarianceType::diag, std::min(problem.shape.n_components, few.n_samples),
                rows.n_features}},
              team);
  const Mixture pilot = kmeans_start(step, Scaling::standardised, random.bits(), 10).mixture;
  const double typical =
      score_rows(pilot.view(), few, RowOutput::none, nullptr, team).log_likelihood /
      few.total_weight;

  const std::vector<std::uint8_t> strata = stratify(rows, pilot, typical, team);
  std::array<double, kStrata> rates{};
  for (Index row = 0; row < rows.n_samples; ++row) {
    if (strata[row] > 0) rates[strata[row]] += rows.weight(row);
  }
  for (double& entry : rates)
    entry = entry > 0 ? std::max(rate, kStratumShare * static_cast<double>(size) / entry) : rate;

  return draw_with([&](Index row) { return rates[strata[row]] * rows.weight(row); });
}

}  // namespace gmmfast
