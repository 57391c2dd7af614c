#include "missing/tied_pass.hpp"

#include <limits>

#include "blocks.hpp"
#include "gaussian/density.hpp"
#include "gaussian/moment_sums.hpp"
#include "kernels/row_moments.hpp"
#include "kernels/strided.hpp"
#include "missing/pooled_scatter.hpp"
#include "missing/strip_shares.hpp"
#include "missing/tied_gaps.hpp"

namespace gmmfast {
namespace {

using Lanes = TiedGaps::Lanes;
constexpr int kWidth = kLanes<double>;

/// Sums the tiles of one block. All moments are about the centroid.
template <class T>
class TiedBlock {
 public:
  static constexpr Index kTileRows = 4 * kStripRows<float>;

  TiedBlock(const Dataset& rows, const CentredMixture& mixture, const Density<T>& density)
      : rows_(&rows),
        density_(&density),
        gaps_(mixture),
        n_features_(rows.n_features),
        n_components_(mixture.view().n_components),
        n_groups_(ceil_div(n_components_, kWidth)),
        stride_(round_up(n_features_, kLanes<T>)),
        overall_{Moment::covariances, n_features_},
        each_{Moment::means, n_features_},
        zeros_(n_components_),
        shifted_(n_features_ * n_groups_ * kWidth) {
    std::fill_n(completed_.reserve((kTileRows + 1) * stride_), (kTileRows + 1) * stride_, T{0});
    by_row_.reserve(kTileRows * n_components_);
    columns_.reserve(strips_for<T>(kTileRows) * (n_components_ + 3) + n_components_);
    shifts_.reserve((kTileRows + 1) * n_features_ * n_groups_ + n_groups_);
  }

  /// `each` holds every component's first moments and then the log-likelihood. `overall` holds the
  /// second moments of all rows.
  void add(RowSelection block, double* each, double* overall) {
    RowRange{0, block.count}.in_pieces(kTileRows, [&](RowRange range) {
      add_tile(block.part(range.first, range.count), each, overall);
    });
    for (Index k = 0; k < n_components_; ++k) {
      for (Index j = 0; j < n_features_; ++j)
        each[k * each_.size() + MomentLayout::first(j)] += shifted_[j * n_groups_ * kWidth + k];
    }
  }

 private:
  /// Where a row's gaps are among the tile's.
  struct Gaps {
    Index first;
    Index count;
  };

  void add_tile(RowSelection tile, double* each, double* overall) {
    const Index n_strips = strips_for<T>(tile.count);
    Column<T>* weights = columns_.data();
    const TileShares<T> all{weights + n_strips, weights, n_strips, 1};
    const TileShares<T> shares{weights + 3 * n_strips, weights + 2 * n_strips, n_strips,
                               n_components_};
    for (Index strip = 0; strip < n_strips; ++strip) {
      weights[strip] = weights_of<T>(*rows_, tile.part(strip * kStripRows<T>, kStripRows<T>));
      std::fill_n(all.shares[strip].values(), kStripRows<T>, T{1});
    }
    std::copy_n(weights, n_strips, shares.scales);
    complete(tile, weights->values(), overall);
    each[n_components_ * each_.size()] += expect(tile.count, shares);

    const auto* completed = reinterpret_cast<const Vec<T>*>(completed_.data());
    const Vec<T>* origin = completed + kTileRows * stride_ / kLanes<T>;
    ReadAhead idle;
    const RowMoments<T> firsts(each_, RowView<T>::packed(completed, each_.n_features), shares,
                               std::numeric_limits<T>::epsilon(), idle);
    for (Index k = 0; k < n_components_; ++k) firsts.add(k, origin, each + k * each_.size());
    for (Index r = 0; r < tile.count; ++r) {
      if (weights->values()[r] > 0)
        shift_gaps(r, shares.scales->values()[r], weights->values()[r], overall);
    }
    RowMoments<T>(overall_, RowView<T>::packed(completed, each_.n_features), all, 0, idle)
        .add(0, origin, overall);
  }

  /// Fills `completed_`, and `by_row_` with the corrections. Adds the gaps' own covariance.
  void complete(RowSelection tile, const T* weights, double* overall) {
    gap_columns_.clear();
    for (Index r = 0; r < tile.count; ++r) {
      const bool is_new = gaps_.complete(*rows_, tile[r]) || r == 0;
      const std::span<const Index> columns = gaps_.columns();
      row_gaps_[r] =
          is_new ? Gaps{std::ssize(gap_columns_), std::ssize(columns)} : row_gaps_[r - 1];
      if (is_new) {
        std::ranges::copy(gaps_.shifts(), shifts_.data() + row_gaps_[r].first * n_groups_);
        for (const Index column : columns) gap_columns_.push_back(column);
      }
      std::copy_n(gaps_.completed(), round_up(n_features_, kWidth),
                  completed_.data() + r * stride_);
      std::copy_n(gaps_.log2_corrections(), n_components_, by_row_.data() + r * n_components_);
      for (Index a = 0; a < std::ssize(columns); ++a) {
        for (Index b = 0; b <= a; ++b)
          overall[overall_.product(columns[a], columns[b])] += weights[r] * gaps_.covariance(a, b);
      }
    }
  }

  /// Fills `shares`, and `by_row_` with the same. Returns the log-likelihood.
  double expect(Index n_rows, const TileShares<T>& shares) {
    Rows completed = Rows::contiguous(completed_.data(), n_rows, n_features_);
    completed.row_stride = stride_;
    Tile<T> x(completed, {0, n_rows}, density_->origin());
    density_->log2_terms(x, shares.shares);
    const Rows by_row = Rows::contiguous(by_row_.data(), n_rows, n_components_);
    Column<T>* corrections = shares.shares + shares.n_strips * n_components_;
    double log_likelihood = 0;
    RowRange{0, n_rows}.in_pieces(kStripRows<T>, [&](RowRange range) {
      const Index strip = range.first / kStripRows<T>;
      Column<T>* terms = shares.shares + strip * n_components_;
      pack_strips(by_row, range.first, range.count, zeros_.data(), corrections);
      for (Index k = 0; k < n_components_; ++k) {
        for (int v = 0; v < kStripVectors; ++v) terms[k][v] += corrections[k][v];
      }
      log_likelihood += to_shares(terms, n_components_, shares.scales[strip]);
      unpack_strip(terms, n_components_, range.count, by_row_.data() + range.first * n_components_);
    });
    return log_likelihood;
  }

  /// Adds the components' shifts to their first moments. Moves row r's gaps by the mean shift, and
  /// adds the shifts' spread about that.
  void shift_gaps(Index r, double scale, double weight, double* overall) {
    const Index* columns = &gap_columns_[row_gaps_[r].first];
    const Lanes* shifts = shifts_.data() + row_gaps_[r].first * n_groups_;
    Lanes* masses = shifts_.data() + kTileRows * n_features_ * n_groups_;
    Lanes* spreads = masses + n_groups_;
    const double per_weight = 1 / weight;
    for (Index g = 0; g < n_groups_; ++g) {
      masses[g] = scale * load_first<double>(by_row_.data() + r * n_components_ + g * kWidth,
                                             lanes_from<double>(g * kWidth, n_components_));
    }
    for (Index a = 0; a < row_gaps_[r].count; ++a, shifts += n_groups_) {
      double* shifted = &shifted_[columns[a] * n_groups_ * kWidth];
      Lanes sum{};
      for (Index g = 0; g < n_groups_; ++g, shifted += kWidth) {
        sum = mul_add(masses[g], shifts[g], sum);
        store(shifted, mul_add(masses[g], shifts[g], load<double>(shifted)));
      }
      const double mean = sum_lanes(sum) * per_weight;
      completed_.data()[r * stride_ + columns[a]] += static_cast<T>(mean);
      Lanes* own = spreads + a * n_groups_;
      for (Index g = 0; g < n_groups_; ++g) own[g] = shifts[g] - mean;
      for (Index b = 0; b <= a; ++b) {
        Lanes product{};
        for (Index g = 0; g < n_groups_; ++g)
          product = mul_add(masses[g] * own[g], spreads[b * n_groups_ + g], product);
        overall[overall_.product(columns[a], columns[b])] += sum_lanes(product);
      }
    }
  }

  const Dataset* rows_;
  const Density<T>* density_;
  TiedGaps gaps_;
  Index n_features_;
  Index n_components_;
  Index n_groups_;
  Index stride_;
  MomentLayout overall_;
  MomentLayout each_;
  std::vector<T> zeros_;
  std::vector<double> shifted_;  ///< (n_features, n_groups vectors) weighted sums of shifts.
  Gaps row_gaps_[kTileRows] = {};
  std::vector<Index> gap_columns_;
  Buffer<Lanes> shifts_;  ///< n_groups vectors for each of `gap_columns_`, then room for one row.
  Buffer<T> completed_;   ///< Laid out like Tile::rows(), then a row of zeros.
  Buffer<T> by_row_;      ///< (kTileRows, n_components)
  Buffer<Column<T>> columns_;
};

template <class T>
std::optional<Statistics> pass_in(const Dataset& rows, const CentredMixture& mixture,
                                  const Team& team) {
  const Index d = rows.n_features;
  const Precision precision = std::is_same_v<T, float> ? Precision::float32 : Precision::float64;
  const MomentLayout each{Moment::means, d};
  const MomentLayout overall{Moment::covariances, d};
  const Index first_overall = mixture.view().n_components * each.size() + 1;
  std::vector<double> sums(first_overall + overall.size());
  const Density<T> density(mixture.view(), {}, team);
  constexpr double kGapCycles = 200;
  Blocks(rows.n_samples, pass_cycles(mixture.view(), precision) + kGapCycles, kStripRows<T>,
         2 * TiedBlock<T>::kTileRows)
      .sum(team, sums, [&](RowRange block, double* partial) {
        const FlushSubnormals flush;
        TiedBlock<T>(rows, mixture, density)
            .add({block.first, block.count}, partial, partial + first_overall);
      });

  Statistics statistics =
      statistics_from_sums(each, std::span(sums).first(first_overall), rows.weight_unit, team,
                           [](Index, Index, double shift) { return shift; });
  std::vector<double> scatter(d * d);
  for (Index i = 0; i < d; ++i) {
    for (Index j = 0; j <= i; ++j)
      scatter[i * d + j] = scatter[j * d + i] =
          sums[first_overall + overall.product(i, j)] * rows.weight_unit;
  }
  if (!pool_scatter(statistics, std::vector<double>(d), scatter, precision)) return {};
  for (Index i = 0; i < std::ssize(statistics.means); ++i)
    statistics.means[i] += mixture.centroid(i % d);
  return statistics;
}

}  // namespace

std::optional<Statistics> tied_pass(const Dataset& rows, const MomentRequest& request,
                                    const Team& team) {
  constexpr double kMostInFloat32 = 256;
  constexpr double kMostInFloat64 = 16'384;
  const CentredMixture mixture(std::get<MixtureView>(request.assignment), team);
  if (request.precision == Precision::float32 && mixture.amplification() <= kMostInFloat32)
    return pass_in<float>(rows, mixture, team);
  if (mixture.amplification() <= kMostInFloat64) return pass_in<double>(rows, mixture, team);
  return {};
}

}  // namespace gmmfast
