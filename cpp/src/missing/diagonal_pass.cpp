#include "missing/diagonal_pass.hpp"

#include <cmath>
#include <numbers>

#include "blocks.hpp"
#include "gaussian/covariance.hpp"
#include "gaussian/moment_sums.hpp"
#include "missing/gap_lanes.hpp"
#include "missing/strip_shares.hpp"

namespace gmmfast {
namespace {

template <class T>
class DiagonalPass {
 public:
  DiagonalPass(const Dataset& rows, const MomentRequest& request)
      : rows_(&rows),
        mixture_(std::get<MixtureView>(request.assignment)),
        n_features_(rows.n_features),
        n_components_(mixture_.n_components),
        layout_{Moment::variances, n_features_},
        zeros_(n_features_),
        anchors_(request.anchors.begin(), request.anchors.end()) {
    for (Index k = 0; k < n_components_; ++k) {
      log2_weights_.push_back(static_cast<T>(std::log2(mixture_.weights[k])));
      for (Index j = 0; j < n_features_; ++j) {
        const double mean = mixture_.means[k * n_features_ + j];
        const double scale = scale_of(k, j);
        const double curvature = -std::numbers::log2e / 2 * scale * scale;
        const T centre = static_cast<T>(mean);
        const double rounding = centre - mean;
        parabolas_.push_back(
            {centre, static_cast<T>(curvature), static_cast<T>(2 * curvature * rounding),
             static_cast<T>(curvature * rounding * rounding + std::log2(scale) - kLog2RootTwoPi)});
      }
    }
  }

  [[nodiscard]] Statistics run(RowSelection selection, const Team& team) const {
    // Each component's moments of the observed values, the log-likelihood, and the gaps' masses.
    std::vector<double> sums(first_gap_sum() + n_components_ * n_features_);
    const double cycles = 2 * pass_cycles(mixture_, rows_->precision);
    const Index least_rows = std::min(Index{128} * kLanes<T>, selection.count / 8);
    Blocks(selection.count, cycles, kStripRows<T>, least_rows)
        .sum(team, sums, [&](RowRange block, double* partial) {
          const FlushSubnormals flush;
          add_block(selection.part(block.first, block.count), std::ssize(sums), partial);
        });
    add_gaps(sums);
    return statistics_from_sums(
        layout_, std::span(sums).first(first_gap_sum()), rows_->weight_unit, team,
        [&](Index k, Index j, double shift) { return anchors_[k * n_features_ + j] + shift; });
  }

 private:
  static constexpr int kGroup = kManyRegisters ? 4 : 2;

  /// One feature's log2 density, as a polynomial in the deviation from the mean rounded to T.
  struct Parabola {
    T centre;
    T curvature;
    T slope;
    T constant;
  };

  /// Consecutive strips. In a gap, both the value and `observed` are 0; elsewhere the latter is 1.
  struct MaskedTile {
    Column<T>* values;    ///< (n_strips, n_features)
    Column<T>* observed;  ///< Likewise.
    TileShares<T> shares;
  };

  [[nodiscard]] double scale_of(Index k, Index j) const {
    return mixture_.precisions_cholesky[variance_index(mixture_, k, j)];
  }
  [[nodiscard]] Index first_gap_sum() const { return n_components_ * layout_.size() + 1; }

  void add_block(RowSelection block, Index n_sums, double* sums) const {
    const Index d = n_features_;
    const Index most_strips = std::clamp<Index>(Index{4096} / sizeof(Vec<T>) / d, 4, 8);
    thread_local Buffer<Column<T>> columns;
    thread_local Buffer<Vec<T>> lanes;
    Column<T>* values = columns.reserve(most_strips * (2 * d + n_components_ + 1));
    Column<T>* scales = values + 2 * most_strips * d;
    MaskedTile tile{
        values, values + most_strips * d, {scales + most_strips, scales, 0, n_components_}};
    Vec<T>* lane_sums = lanes.reserve(round_up(n_sums, kLanes<T>));
    std::fill_n(lane_sums, round_up(n_sums, kLanes<T>), Vec<T>{});

    RowRange{0, block.count}.in_pieces(most_strips * kStripRows<T>, [&](RowRange range) {
      tile.shares.n_strips = strips_for<T>(range.count);
      for (Index strip = 0; strip < tile.shares.n_strips; ++strip) {
        const RowSelection rows = block.part(range.first + strip * kStripRows<T>, kStripRows<T>);
        sums[first_gap_sum() - 1] += expect(rows, tile, strip);
      }
      for (Index k = 0; k < n_components_; ++k) {
        for (Index j = 0; j < d; j += kGroup) {
          with_constant<kGroup>(std::min<Index>(kGroup, d - j),
                                [&](auto width) { add_moments<width>(tile, k, j, lane_sums); });
        }
      }
    });
    for (Index i = 0; i < n_sums; i += kLanes<T>)
      add_lanes(sum_lanes_of_each<T>(lane_sums + i), n_sums - i, sums + i);
  }

  /// Fills one strip of the tile, and returns its log-likelihood.
  [[nodiscard]] double expect(RowSelection rows, const MaskedTile& tile, Index strip) const {
    Column<T>* values = tile.values + strip * n_features_;
    Column<T>* observed = tile.observed + strip * n_features_;
    Column<T>* terms = tile.shares.shares + strip * n_components_;
    pack_selection(*rows_, rows, zeros_.data(), values);
    Column<T>& weights = tile.shares.scales[strip] = weights_of<T>(*rows_, rows);
    for (int v = 0; v < kStripVectors; ++v) {
      Vec<T> any{};
      for (Index j = 0; j < n_features_; ++j) {
        const auto seen = is_number(values[j][v]);
        values[j][v] = seen ? values[j][v] : Vec<T>{};
        observed[j][v] = seen ? broadcast(T{1}) : Vec<T>{};
        any = lane_max(any, observed[j][v]);
      }
      weights[v] *= any;
    }
    for (Index k = 0; k < n_components_; k += kGroup) {
      with_constant<kGroup>(std::min<Index>(kGroup, n_components_ - k),
                            [&](auto count) { write_terms<count>(values, observed, k, terms); });
    }
    return to_shares(terms, n_components_, weights);
  }

  template <int Count>
  void write_terms(const Column<T>* values, const Column<T>* observed, Index first,
                   Column<T>* terms) const {
    const Index d = n_features_;
    const Parabola* parabolas = &parabolas_[first * d];
    Vec<T> sums[Count][kStripVectors] = {};
    for (Index j = 0; j < d; ++j) {
      GMMFAST_UNROLL
      for (int k = 0; k < Count; ++k) {
        const Parabola parabola = parabolas[k * d + j];
        GMMFAST_UNROLL
        for (int v = 0; v < kStripVectors; ++v) {
          const Vec<T> x =
              mul_subtract_from(observed[j][v], broadcast(parabola.centre), values[j][v]);
          const Vec<T> rise = mul_add(x, broadcast(parabola.curvature), broadcast(parabola.slope));
          sums[k][v] =
              mul_add(x, rise, mul_add(observed[j][v], broadcast(parabola.constant), sums[k][v]));
        }
      }
    }
    GMMFAST_UNROLL
    for (int k = 0; k < Count; ++k) {
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v)
        terms[first + k][v] = sums[k][v] + log2_weights_[first + k];
    }
  }

  /// Adds `Width` features from `first` on to component k's sums.
  template <int Width>
  void add_moments(const MaskedTile& tile, Index k, Index first, Vec<T>* sums) const {
    const Index d = n_features_;
    Vec<T> count{};
    Vec<T> firsts[Width] = {};
    Vec<T> squares[Width] = {};
    Vec<T> gaps[Width] = {};
    const T* anchor = &anchors_[k * d + first];
    for (Index strip = 0; strip < tile.shares.n_strips; ++strip) {
      const Column<T>* values = tile.values + strip * d + first;
      const Column<T>* observed = tile.observed + strip * d + first;
      GMMFAST_UNROLL
      for (int v = 0; v < kStripVectors; ++v) {
        const Vec<T> share = tile.shares.at(strip, k, v);
        count += share;
        GMMFAST_UNROLL
        for (int i = 0; i < Width; ++i) {
          const Vec<T> x = mul_subtract_from(observed[i][v], broadcast(anchor[i]), values[i][v]);
          const Vec<T> weighted = share * x;
          firsts[i] += weighted;
          squares[i] = mul_add(weighted, x, squares[i]);
          gaps[i] = mul_add(share, T{1} - observed[i][v], gaps[i]);
        }
      }
    }
    Vec<T>* own = sums + k * layout_.size();
    if (first == 0) own[MomentLayout::kCount] += count;
    GMMFAST_UNROLL
    for (int i = 0; i < Width; ++i) {
      own[MomentLayout::first(first + i)] += firsts[i];
      own[layout_.square(first + i)] += squares[i];
      sums[first_gap_sum() + k * d + first + i] += gaps[i];
    }
  }

  /// A gap is expected to have its component's old mean and variance.
  void add_gaps(std::vector<double>& sums) const {
    for (Index k = 0; k < n_components_; ++k) {
      double* own = &sums[k * layout_.size()];
      for (Index j = 0; j < n_features_; ++j) {
        const Index i = k * n_features_ + j;
        const double mass = sums[first_gap_sum() + i];
        const double shift = mixture_.means[i] - anchors_[i];
        own[MomentLayout::first(j)] += mass * shift;
        own[layout_.square(j)] += mass * shift * shift + mass / scale_of(k, j) / scale_of(k, j);
      }
    }
  }

  const Dataset* rows_;
  MixtureView mixture_;
  Index n_features_;
  Index n_components_;
  MomentLayout layout_;
  std::vector<T> zeros_;
  std::vector<T> anchors_;
  std::vector<T> log2_weights_;
  std::vector<Parabola> parabolas_;  ///< (n_components, n_features)
};

}  // namespace

Statistics diagonal_pass(const Dataset& rows, RowSelection selection, const MomentRequest& request,
                         const Team& team) {
  return with_precision(request.precision, [&]<class T>(T) {
    return DiagonalPass<T>(rows, request).run(selection, team);
  });
}

}  // namespace gmmfast
