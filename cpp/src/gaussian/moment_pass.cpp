#include "gaussian/moment_pass.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "blocks.hpp"
#include "gaussian/moment_sums.hpp"
#include "gaussian/narrowing.hpp"
#include "gaussian/responsibilities.hpp"
#include "kernels/dense_row_moments.hpp"
#include "kernels/lane_moments.hpp"
#include "kernels/row_moments.hpp"
#include "kernels/shared_moments.hpp"

namespace gmmfast {
namespace {

/// Above this many sums, threads share one set instead of each having its own.
constexpr Index kMostCopiedSums = Index{1} << 17;

/// The components whose anchor is the most common one, if there are enough to gain from that.
std::vector<Index> components_sharing(MomentLayout layout, std::span<const double> anchors) {
  const Index d = layout.n_features;
  const Index n_components = std::ssize(anchors) / d;
  if (!gains_from_shared_anchor(layout, n_components)) return {};
  const auto same = [&](Index a, Index b) {
    return std::ranges::equal(anchors.subspan(a * d, d), anchors.subspan(b * d, d));
  };
  // Boyer and Moore's majority vote.
  Index leader = 0;
  for (Index k = 0, lead = 0; k < n_components; ++k) {
    if (lead == 0) leader = k;
    lead += same(k, leader) ? 1 : -1;
  }
  std::vector<Index> sharing;
  for (Index k = 0; k < n_components; ++k) {
    if (same(k, leader)) sharing.push_back(k);
  }
  if (!gains_from_shared_anchor(layout, std::ssize(sharing))) return {};
  return sharing;
}

template <class T>
class MomentPass {
 public:
  MomentPass(const Dataset& rows, const MomentRequest& request, const Team& team,
             const Narrowing* narrowing = nullptr)
      : rows_(rows),
        narrowing_(narrowing),
        team_(team),
        layout_{request.moment, rows.n_features},
        n_features_(rows.n_features),
        n_components_(std::ssize(request.anchors) / n_features_),
        row_vectors_(vectors_per_row<T>(n_features_)),
        along_lanes_(prefers_lanes()),
        sharing_(components_sharing(layout_, request.anchors)),
        responsibilities_(rows, request, !sharing_.empty(), team),
        negligible_(request.careful ? kCarefulNegligible : kNegligible),
        cycles_per_row_(pass_cycles(
            {request.moment == Moment::covariances ? CovarianceType::full : CovarianceType::diag,
             n_components_, n_features_},
            request.precision)) {
    apart_.reserve(n_components_);
    for (Index k = 0; k < n_components_; ++k) {
      if (!std::ranges::binary_search(sharing_, k)) apart_.push_back(k);
    }
    std::fill_n(anchors_.reserve(n_components_ * row_vectors_), n_components_ * row_vectors_,
                Vec<T>{});
    for (Index k = 0; k < n_components_; ++k) {
      for (Index j = 0; j < n_features_; ++j) {
        anchor(k)[j] = static_cast<T>(request.anchors[k * n_features_ + j] - origin(j));
      }
    }
  }

  Statistics run() {
    // Each component's sums in turn, then the log-likelihood.
    std::vector<double> sums(n_components_ * layout_.size() + 1);
    if (!along_lanes_ && n_components_ > 1 && std::ssize(sums) > kMostCopiedSums) {
      sum_by_component(sums);
    } else {
      const Blocks blocks(rows_.n_samples, cycles_per_row_, kStripRows<T>, least_block_rows());
      blocks.sum(team_, sums, [&](RowRange block, double* partial) {
        const FlushSubnormals flush;
        if (along_lanes_) {
          sum_along_lanes(block, even_pieces(block.count, tile_rows()), partial);
        } else {
          sum_along_features(block, even_pieces(block.count, tile_rows()), partial);
        }
      });
    }
    return statistics_from_sums(
        layout_, sums, rows_.weight_unit, team_,
        [&](Index k, Index j, double shift) { return origin(j) + (anchor(k)[j] + shift); });
  }

 private:
  /// The share of a component's mass that may be skipped.
  static constexpr T kNegligible = (sizeof(T) == 4 ? 2 : 8) * std::numeric_limits<T>::epsilon();
  static constexpr T kCarefulNegligible = T(1e-30);

  struct Scratch {
    Buffer<Column<T>> shares;
    Buffer<Column<T>> scales;
    Buffer<Vec<T>> rows;
    Buffer<Vec<T>> lane_sums;

    TileShares<T> tile(Index n_rows, Index n_components) {
      const Index n_strips = strips_for<T>(n_rows);
      return {shares.reserve(n_strips * n_components), scales.reserve(n_strips), n_strips,
              n_components};
    }
  };

  static Scratch& scratch() {
    thread_local Scratch scratch;
    return scratch;
  }

  // The limits below come from timing both kernels across shapes, with AVX2 and AVX-512.

  /// The row kernel wastes lanes on few features, and pays for each row that it selects. The lane
  /// kernel visits every row, and its sums are whole vectors, which must stay in cache.
  [[nodiscard]] bool prefers_lanes() const {
    if (layout_.moment != Moment::covariances && prefers_rows<T>(n_features_, n_components_))
      return false;
    constexpr Index kAlways = 12;
    constexpr Index kMostSumBytes = Index{1} << 20;
    const Index most_features = layout_.moment == Moment::covariances ? 28 : kWideRow - 1;
    return n_features_ <= kAlways ||
           (n_features_ <= most_features &&
            n_components_ * layout_.size() * Index{sizeof(Vec<T>)} <= kMostSumBytes);
  }

  [[nodiscard]] Index tile_rows() const {
    if (!sharing_.empty()) return SharedMoments<T>::kTileRows;
    return along_lanes_ ? lane_tile_rows() : row_tile_rows();
  }

  [[nodiscard]] Index lane_tile_rows() const {
    constexpr Index kCachedColumns = Index{160} * 64 / sizeof(Vec<T>);
    const Index least = layout_.moment == Moment::covariances ? 8 : 3;
    return std::clamp<Index>(kCachedColumns / n_features_, least, 12) * kStripRows<T>;
  }

  [[nodiscard]] Index row_tile_rows() const {
    const Index row_bytes = n_features_ * Index{sizeof(T)};
    // With so little work for each row, only a small tile keeps up with memory.
    if (layout_.moment != Moment::covariances && n_components_ < 12) {
      return std::max<Index>((Index{64} << 10) / (row_bytes * kStripRows<T>), 1) * kStripRows<T>;
    }
    const Index rows = (Index{512} << 10) / (2 * row_bytes + n_components_ * Index{sizeof(T)});
    return layout_.moment == Moment::covariances ? std::clamp<Index>(rows, 768, 1536)
                                                 : std::clamp<Index>(rows, 96, 384);
  }

  [[nodiscard]] Index least_block_rows() const {
    return std::min<Index>(along_lanes_ ? Index{256} * kLanes<T> : 1536, rows_.n_samples / 8);
  }

  /// The size, in whole strips, that cuts `count` rows into equal pieces of about `most` or fewer.
  static Index even_pieces(Index count, Index most) {
    return round_up(ceil_div(count, ceil_div(count, most)), kStripRows<T>);
  }

  [[nodiscard]] T* anchor(Index k) const {
    return reinterpret_cast<T*>(anchors_.data() + k * row_vectors_);
  }

  [[nodiscard]] double origin(Index j) const { return responsibilities_.origin().values[j]; }

  [[nodiscard]] Tile<T> tile_of(RowRange range, Vec<T>* row_storage = nullptr) const {
    const Origin<T> origin = responsibilities_.origin();
    if (narrowing_ == nullptr) return {rows_, {range.first, range.count}, origin, row_storage};
    return {narrowing_->copy_of(rows_, range), {0, range.count}, origin, row_storage};
  }

  void add_sharing(Tile<T>& x, const TileShares<T>& tile, double* sums) const {
    SharedMoments<T>(layout_, x, tile, anchor(sharing_[0])).add(sharing_, sums);
  }

  void sum_along_lanes(RowRange block, Index tile_rows, double* sums) const {
    const Index size = layout_.size();
    const Index n_lane_sums = std::ssize(apart_) * size + kLanes<T>;
    Scratch& memory = scratch();
    Vec<T>* lane_sums = memory.lane_sums.reserve(n_lane_sums);
    std::fill_n(lane_sums, n_lane_sums, Vec<T>{});
    Vec<T>* kept =
        memory.rows.reserve(LaneMoments<T>::scratch_size(n_features_, strips_for<T>(tile_rows)));
    block.in_pieces(tile_rows, [&](RowRange range) {
      Tile<T> x = tile_of(range);
      const TileShares<T> tile = memory.tile(range.count, n_components_);
      sums[n_components_ * size] += responsibilities_.fill(range, x, tile);
      if (!sharing_.empty()) add_sharing(x, tile, sums);
      const LaneMoments<T> moments(layout_, x, tile, kept);
      for (Index i = 0; i < std::ssize(apart_); ++i) {
        moments.add(apart_[i], anchor(apart_[i]), lane_sums + i * size);
      }
    });
    // Without gaps between the components, their sums are one run.
    const Index run = sharing_.empty() ? n_components_ : 1;
    for (Index i = 0; i < std::ssize(apart_); i += run) {
      for (Index m = 0; m < run * size; m += kLanes<T>) {
        add_lanes(sum_lanes_of_each<T>(lane_sums + i * size + m), run * size - m,
                  sums + apart_[i] * size + m);
      }
    }
  }

  void add_component(const RowMoments<T>& moments, Index k, double* sums,
                     SumsPart part = {}) const {
    moments.add(k, anchors_.data() + k * row_vectors_, sums + k * layout_.size(), part);
  }

  void sum_along_features(RowRange block, Index tile_rows, double* sums) const {
    block.in_pieces(tile_rows, [&](RowRange range) {
      const TileShares<T> tile = scratch().tile(range.count, n_components_);
      Tile<T> x = tile_of(range);
      sums[n_components_ * layout_.size()] += responsibilities_.fill(range, x, tile);
      const auto add_each = [&](std::span<const Index> components) {
        const RowMoments<T> moments(layout_, x.view(), tile, negligible_, x.ahead());
        for (const Index k : components) add_component(moments, k, sums);
      };
      if (is_dense(tile, sharing_)) {
        add_sharing(x, tile, sums);
      } else if (!sharing_.empty()) {
        add_each(sharing_);
      }
      if (layout_.moment == Moment::variances && is_dense(tile, apart_)) {
        DenseRowMoments<T>(layout_, x, tile, anchors_.data()).add(apart_, sums);
      } else if (!apart_.empty()) {
        add_each(apart_);
      }
      x.ahead().finish();
    });
  }

  /// Whether, judging by the first rows, RowMoments could skip too few to be the faster.
  [[nodiscard]] bool is_dense(const TileShares<T>& tile, std::span<const Index> components) const {
    const Vec<T> threshold = broadcast(negligible_ / static_cast<T>(n_components_));
    Index n_skipped = 0;
    for (const Index k : components)
      n_skipped += std::popcount(lanes_not_above(tile.shares[k][0], threshold));
    return 5 * n_skipped < 3 * kLanes<T> * std::ssize(components);
  }

  /// Enough to keep all threads busy. But each part scales the rows anew, so none may be thin.
  [[nodiscard]] Index parts_for_each_component() const {
    if (layout_.moment != Moment::covariances) return 1;
    constexpr Index kLeastFeaturesForEach = 64;
    const Index wanted = ceil_div(2 * Index{team_.size()} - 1, n_components_);
    return std::max<Index>(std::min(wanted, n_features_ / kLeastFeaturesForEach), 1);
  }

  /// Threads split a stretch of rows for the E-step, then split the components for the moments.
  void sum_by_component(std::vector<double>& sums) const {
    constexpr Index kStretchBytes = Index{8} << 20;
    const Index row_bytes = (n_features_ + n_components_) * Index{sizeof(T)};
    const Index most_rows = std::clamp<Index>(kStretchBytes / row_bytes, 768, 6144);
    const Index stretch_rows = even_pieces(rows_.n_samples, most_rows);
    // Sixteen pieces or thirty-two, so that most teams divide them evenly.
    const Index piece_rows = std::max<Index>(even_pieces(ceil_div(stretch_rows, 16), 256), 96);
    const Index n_parts = parts_for_each_component();
    Scratch shared;
    Vec<T>* packed = shared.rows.reserve(stretch_rows * row_vectors_);
    std::vector<double> log_likelihoods(ceil_div(stretch_rows, piece_rows));
    RowRange{0, rows_.n_samples}.in_pieces(stretch_rows, [&](RowRange stretch) {
      const TileShares<T> tile = shared.tile(stretch.count, n_components_);
      const Index n_pieces = ceil_div(stretch.count, piece_rows);
      team_.for_each(n_pieces, [&](Index piece) {
        const FlushSubnormals flush;
        const Index skipped = piece * piece_rows;
        const RowRange range{stretch.first + skipped,
                             std::min(piece_rows, stretch.count - skipped)};
        const Index strip = skipped / kStripRows<T>;
        const TileShares<T> part{tile.shares + strip * n_components_, tile.scales + strip,
                                 strips_for<T>(range.count), n_components_};
        Tile<T> x = tile_of(range, packed + skipped * row_vectors_);
        log_likelihoods[piece] = responsibilities_.fill(range, x, part);
        x.rows();
      });
      for (Index piece = 0; piece < n_pieces; ++piece) sums.back() += log_likelihoods[piece];
      team_.for_each(n_components_ * n_parts, [&](Index task) {
        const FlushSubnormals flush;
        ReadAhead idle;
        add_component({layout_, RowView<T>::packed(packed, n_features_), tile, negligible_, idle},
                      task / n_parts, sums.data(), {task % n_parts, n_parts});
      });
    });
  }

  const Dataset& rows_;
  const Narrowing* narrowing_;
  const Team& team_;
  MomentLayout layout_;
  Index n_features_;
  Index n_components_;
  Index row_vectors_;
  bool along_lanes_;
  std::vector<Index> sharing_;  ///< The components for SharedMoments.
  std::vector<Index> apart_;    ///< The others.
  Responsibilities<T> responsibilities_;
  T negligible_;
  double cycles_per_row_;
  Buffer<Vec<T>> anchors_;  ///< Each padded like a packed row.
};

}  // namespace

double pass_cycles(const MixtureShape& shape, Precision precision) {
  return 2 * e_step_cycles(shape, precision);
}

std::vector<double> centroid_of(const MixtureView& mixture) {
  const Index d = mixture.n_features;
  std::vector<double> centroid(d);
  for (Index k = 1; k < mixture.n_components; ++k) {
    for (Index j = 0; j < d; ++j)
      centroid[j] += mixture.weights[k] * (mixture.means[k * d + j] - mixture.means[j]);
  }
  for (Index j = 0; j < d; ++j) centroid[j] += mixture.means[j];
  return centroid;
}

bool gains_from_shared_anchor(MomentLayout layout, Index n_components) {
  if (n_components * layout.size() >= kMostCopiedSums) return false;
  // The terms are written once and read for each component, so it takes many to repay that.
  const Index d = layout.n_features;
  if (layout.moment == Moment::covariances) return n_components >= 16 && d >= 8 && d <= 16;
  return n_components >= 12 && d >= (layout.moment == Moment::means ? 8 : 24);
}

Statistics moment_pass(const Dataset& rows, const MomentRequest& request, const Team& team) {
  if (request.precision == Precision::float32 && rows.precision == Precision::float64) {
    const Narrowing narrowing(request);
    return narrowing.restored(MomentPass<float>(rows, narrowing.request(), team, &narrowing).run());
  }
  return with_precision(request.precision,
                        [&]<class T>(T) { return MomentPass<T>(rows, request, team).run(); });
}

}  // namespace gmmfast
