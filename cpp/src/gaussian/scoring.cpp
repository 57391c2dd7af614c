// Predicting: the same E-step as in a fit, with another output.
#include "gaussian/scoring.hpp"

#include <cmath>
#include <numbers>

#include "blocks.hpp"
#include "errors.hpp"
#include "gaussian/covariance.hpp"
#include "gaussian/density.hpp"
#include "kernels/log_sum_exp.hpp"
#include "missing/completed_strip.hpp"
#include "missing/patterns.hpp"

namespace gmmfast {
namespace {

template <class T>
void write_labels(const Column<T>* terms, Index n_components, Index count, std::int64_t* labels,
                  Column<T>& peak) {
  Column<T> winners;
  GMMFAST_UNROLL
  for (int v = 0; v < kStripVectors; ++v) {
    Vec<T> best = terms[0][v];
    Vec<T> winner{};
    for (Index k = 1; k < n_components; ++k) {
      winner = terms[k][v] > best ? broadcast(static_cast<T>(k)) : winner;
      best = lane_max(best, terms[k][v]);
    }
    winners[v] = winner;
    peak[v] = best;
  }
  unpack_strip(&winners, 1, count, labels);
}

template <class T>
void scale_terms(Column<T>* terms, Index n_components, int v, Vec<T> scale) {
  for (Index k = 0; k < n_components; ++k) terms[k][v] *= scale;
}

/// Turns one strip's terms into its output. Outputs that do not need the rows' log densities or
/// largest terms put numbers there that are finite exactly if the output is valid.
template <class T, class Out>
void write_strip(RowOutput output, Column<T>* terms, Index n_components, RowRange strip,
                 void* destination, Column<T>& log_density, Column<T>& peak) {
  constexpr T kLn2 = std::numbers::ln2_v<T>;
  auto* out = static_cast<Out*>(destination);
  switch (output) {
    case RowOutput::label:
      write_labels(terms, n_components, strip.count,
                   static_cast<std::int64_t*>(destination) + strip.first, peak);
      log_density = peak;
      return;
    case RowOutput::squared_mahalanobis:
      peak = log_density = {};
      for (int v = 0; v < kStripVectors; ++v) {
        scale_terms(terms, n_components, v, broadcast(-2 * kLn2));
        for (Index k = 0; k < n_components; ++k) log_density[v] += terms[k][v];
      }
      unpack_strip(terms, n_components, strip.count, out + strip.first * n_components);
      return;
    case RowOutput::log_joint:
      for (int v = 0; v < kStripVectors; ++v) scale_terms(terms, n_components, v, broadcast(kLn2));
      unpack_strip(terms, n_components, strip.count, out + strip.first * n_components);
      exponentiate(terms, n_components, peak, log_density);
      return;
    case RowOutput::responsibilities:
      exponentiate(terms, n_components, peak, log_density);
      for (int v = 0; v < kStripVectors; ++v)
        scale_terms(terms, n_components, v, T{1} / log_density[v]);
      unpack_strip(terms, n_components, strip.count, out + strip.first * n_components);
      return;
    case RowOutput::none:
    case RowOutput::log_density:
      exponentiate(terms, n_components, peak, log_density);
      for (int v = 0; v < kStripVectors; ++v) {
        log_density[v] = (peak[v] + lane_log2(log_density[v])) * kLn2;
        peak[v] *= kLn2;
      }
      if (output == RowOutput::log_density)
        unpack_strip(&log_density, 1, strip.count, out + strip.first);
  }
}

/// Works in T and writes Out.
template <class T, class Out>
Score score_in(const MixtureView& mixture, const Dataset& rows, RowOutput output, void* destination,
               const Team& team) {
  // Triangles are worth reading once for several strips; otherwise a tile should stay in cache.
  const Index tile_strips =
      mixture.has_matrices() ? 8 : std::clamp<Index>(128 / rows.n_features, 1, 8);
  const Index n_components = mixture.n_components;
  const Density<T> density(mixture, {.exponent_only = output == RowOutput::squared_mahalanobis},
                           team);
  const Blocks blocks(rows.n_samples, e_step_cycles(mixture, rows.precision), kStripRows<T>);
  double totals[2] = {};
  blocks.sum(team, totals, [&](RowRange block, double* partial) {
    const FlushSubnormals flush;

    thread_local Buffer<Column<T>> term_buffer;
    block.in_pieces(tile_strips * kStripRows<T>, [&](RowRange tile) {
      Tile<T> packed(rows, {tile.first, tile.count}, density.origin());
      Column<T>* terms = term_buffer.reserve(packed.n_strips() * n_components);
      density.log2_terms(packed, terms);
      Vec<T> log_densities{};
      Vec<T> peaks{};
      tile.in_pieces(kStripRows<T>, [&](RowRange strip) {
        Column<T> log_density;
        Column<T> peak;
        Column<T> weights;
        write_strip<T, Out>(output, terms, n_components, strip, destination, log_density, peak);
        pack_weights(rows, strip.first, strip.end(), 1 / rows.weight_unit, weights);
        for (int v = 0; v < kStripVectors; ++v) {
          log_densities = mul_add(weights[v], log_density[v], log_densities);
          peaks = mul_add(weights[v], peak[v], peaks);
        }
        terms += n_components;
      });
      partial[0] += sum_lanes(log_densities);
      partial[1] += sum_lanes(peaks);
    });
  });
  return {totals[0] * rows.weight_unit, totals[1] * rows.weight_unit, rows.total_weight};
}

/// score_in for rows with missing values. Rows with nothing observed count for nothing.
template <class Out>
Score score_incomplete(const MixtureView& mixture, const Dataset& rows, RowOutput output,
                       void* destination, const Team& team) {
  if (output == RowOutput::squared_mahalanobis || !mixture.log_weights.empty())
    reject("This output cannot marginalize missing values.");
  const MarginalDensity density(mixture, team);
  const Blocks blocks(rows.n_samples, density.cycles_per_row(), CompletedStrip::kRows);
  double totals[3] = {};
  blocks.sum(team, totals, [&](RowRange block, double* partial) {
    const FlushSubnormals flush;
    CompletedStrip strip(density);
    block.in_pieces(CompletedStrip::kRows, [&](RowRange range) {
      strip.load(rows, {range.first, range.count});
      Column<double> log_density;
      Column<double> peak;
      write_strip<double, Out>(output, strip.log2_terms(), mixture.n_components, range, destination,
                               log_density, peak);
      for (const CompletedStrip::Run& run : strip.runs()) {
        if (std::ssize(run.missing) == rows.n_features) continue;
        for (int r = run.first; r < std::min<Index>(run.end, range.count); ++r) {
          const double weight = rows.weight(range.first + r) / rows.weight_unit;
          partial[0] += weight * log_density.values()[r];
          partial[1] += weight * peak.values()[r];
          partial[2] += weight;
        }
      }
    });
  });
  if (output == RowOutput::none && totals[2] == 0) reject("X has no observed value to score.");
  return {totals[0] * rows.weight_unit, totals[1] * rows.weight_unit, totals[2] * rows.weight_unit};
}

bool is_finite(const Score& score) {
  return std::isfinite(score.log_likelihood) && std::isfinite(score.completed_log_likelihood);
}

}  // namespace

void require_valid(const MixtureView& mixture) {
  double total = 0;
  for (Index k = 0; k < mixture.n_components; ++k) {
    const double weight = mixture.weights[k];
    if (!(weight >= 0 && std::isfinite(weight))) {
      reject("The weight of component ", k, " is ", weight,
             "; it must be finite and not negative.");
    }
    total += weight;
    if (!mixture.log_weights.empty() && !std::isfinite(mixture.log_weights[k]))
      reject("The posterior of component ", k, " is not valid.");
    for (Index j = 0; j < mixture.n_features; ++j) {
      if (!std::isfinite(mixture.means[k * mixture.n_features + j])) {
        reject("The mean of component ", k, " is not finite.");
      }
      if (!(mixture.precisions_cholesky[variance_index(mixture, k, j)] > 0)) {
        reject("precisions_cholesky_ of component ", k, " must have a positive diagonal.");
      }
    }
  }
  if (total == 0) reject("The weights of the components are all zero.");
}

double information_criterion(Criterion criterion, const Score& score, double n_parameters) {
  const double penalty = criterion == Criterion::aic ? 2 : std::log(score.total_weight);
  return penalty * n_parameters -
         2 * (criterion == Criterion::icl ? score.completed_log_likelihood : score.log_likelihood);
}

Score score_rows(const MixtureView& mixture, const Dataset& rows, RowOutput output,
                 void* destination, const Team& team) {
  rows.require_features(mixture.n_features);
  Score score;
  if (mixture.missing == Missing::marginalize && has_missing_values(rows, team)) {
    score = with_precision(rows.precision, [&]<class Out>(Out) {
      return score_incomplete<Out>(mixture, rows, output, destination, team);
    });
  } else if (rows.precision == Precision::float64) {
    score = score_in<double, double>(mixture, rows, output, destination, team);
  } else {
    score = score_in<float, float>(mixture, rows, output, destination, team);
    // A far outlier can overflow float32 on the way to responsibilities that are well defined.
    if (!is_finite(score))
      score = score_in<double, float>(mixture, rows, output, destination, team);
  }
  if (is_finite(score)) return score;
  for (const double entry : mixture.precisions_cholesky) {
    if (!std::isfinite(entry)) reject("precisions_cholesky_ is not finite.");
  }
  Dataset marked = rows;
  marked.missing = mixture.missing;
  marked.reject_non_finite();
}

Score score_rows(const MixtureView& mixture, const Rows& rows, RowOutput output, void* destination,
                 const Execution& execution) {
  require_valid(mixture);
  MixtureView usable = mixture;
  const auto refactored = refactor_as_upper(mixture, mixture.precisions_cholesky, execution);
  if (!refactored.empty()) usable.precisions_cholesky = refactored;
  Supervisor supervisor(execution);
  return score_rows(usable, Dataset(rows), output, destination, Team(supervisor));
}

}  // namespace gmmfast
