#include "missing/completing_pass.hpp"

#include <cmath>

#include "blocks.hpp"
#include "gaussian/moment_sums.hpp"
#include "missing/completed_strip.hpp"
#include "missing/strip_shares.hpp"

namespace gmmfast {
namespace {

using Lanes = MarginalDensity::Lanes;

constexpr int kRows = CompletedStrip::kRows;
constexpr int kWidth = kLanes<double>;

class CompletingPass {
 public:
  CompletingPass(const Dataset& rows, const MomentRequest& request, const Team& team)
      : rows_(&rows),
        mixture_(std::get<MixtureView>(request.assignment)),
        anchors_(request.anchors),
        layout_{request.moment == Moment::means ? Moment::covariances : request.moment,
                rows.n_features},
        density_(mixture_, team) {
    density_.pack(anchors_, packed_anchors_);
  }

  [[nodiscard]] Statistics run(RowSelection selection, const Team& team) const {
    // Each group's vectors of sums in turn, then the log-likelihood.
    const Index n_vectors = density_.n_groups() * layout_.size();
    std::vector<double> sums(n_vectors * kWidth + 1);
    const Blocks blocks(selection.count, density_.cycles_per_row(), kRows, Index{8} * kRows);
    blocks.sum(team, sums, [&](RowRange block, double* partial) {
      const FlushSubnormals flush;
      CompletedStrip strip(density_);
      block.in_pieces(kRows, [&](RowRange range) {
        partial[n_vectors * kWidth] +=
            add_strip(strip, selection.part(range.first, range.count), partial);
      });
    });
    return about_means(sums, team);
  }

 private:
  static void add_to(double* sums, Index slot, Lanes values) {
    store(sums + slot * kWidth, load<double>(sums + slot * kWidth) + values);
  }

  /// Returns the rows' log-likelihood.
  double add_strip(CompletedStrip& strip, RowSelection selection, double* sums) const {
    strip.load(*rows_, selection);
    Column<double>* shares = strip.log2_terms();
    Column<double> weights = weights_of<double>(*rows_, selection);
    const double log_likelihood = to_shares(shares, mixture_.n_components, weights);

    for (Index group = 0; group < density_.n_groups(); ++group, sums += layout_.size() * kWidth) {
      Lanes masses[kRows];
      strip.by_row(shares, group, masses);
      for (int r = 0; r < kRows; ++r) masses[r] *= weights.values()[r];
      if (anchors_.data() != mixture_.means.data()) move_to_anchors(strip, group);
      add_completed_rows(strip.deviations(group), masses, sums);
      add_uncertainty(strip, group, masses, sums);
    }
    return log_likelihood;
  }

  void move_to_anchors(const CompletedStrip& strip, Index group) const {
    Lanes* deviation = strip.deviations(group);
    for (Index j = 0; j < layout_.n_features; ++j) {
      const Lanes anchor = packed_anchors_.data()[group * layout_.n_features + j];
      const Lanes shift = density_.means(group)[j] - anchor;
      // Observed values start afresh: a far mean has rounded their digits away.
      for (int r = 0; r < kRows; ++r, ++deviation) {
        const double value = strip.value(r, j);
        *deviation = std::isnan(value) ? *deviation + shift : value - anchor;
      }
    }
  }

  void add_completed_rows(const Lanes* deviations, const Lanes* masses, double* sums) const {
    const MomentLayout layout = layout_;
    const bool matrices = layout.moment == Moment::covariances;
    for (Index i = 0; i < layout.n_features; ++i) {
      Lanes weighted[kRows];
      Lanes firsts[kStripVectors] = {};
      GMMFAST_UNROLL
      for (int r = 0; r < kRows; ++r) {
        weighted[r] = masses[r] * deviations[i * kRows + r];
        firsts[r % kStripVectors] += weighted[r];
      }
      add_to(sums, MomentLayout::first(i), firsts[0] + firsts[1] + firsts[2]);
      for (Index j = matrices ? 0 : i; j <= i; ++j) {
        Lanes products[kStripVectors] = {};
        GMMFAST_UNROLL
        for (int r = 0; r < kRows; ++r) {
          Lanes& product = products[r % kStripVectors];
          product = mul_add(weighted[r], deviations[j * kRows + r], product);
        }
        add_to(sums, second(i, j), products[0] + products[1] + products[2]);
      }
    }
  }

  /// Adds the counts, and the spread of the missing values about their conditional means.
  void add_uncertainty(CompletedStrip& strip, Index group, const Lanes* masses,
                       double* sums) const {
    for (const CompletedStrip::Run& run : strip.runs()) {
      Lanes mass{};
      for (int r = run.first; r < run.end; ++r) mass += masses[r];
      add_to(sums, MomentLayout::kCount, mass);
      for (Index a = 0; a < std::ssize(run.missing); ++a) {
        const auto column = strip.conditional_covariance(run, group, a);
        for (Index b = 0; b < std::ssize(column); ++b)
          add_to(sums, second(run.missing[a + b], run.missing[a]), mass * column[b]);
      }
    }
  }

  [[nodiscard]] Index second(Index i, Index j) const {
    return layout_.moment == Moment::covariances ? layout_.product(i, j) : layout_.square(i);
  }

  [[nodiscard]] Statistics about_means(const std::vector<double>& by_group,
                                       const Team& team) const {
    const Index size = layout_.size();
    std::vector<double> sums(mixture_.n_components * size + 1, by_group.back());
    for (Index k = 0; k < mixture_.n_components; ++k) {
      for (Index i = 0; i < size; ++i)
        sums[k * size + i] = by_group[(k / kWidth * size + i) * kWidth + k % kWidth];
    }
    return statistics_from_sums(layout_, sums, rows_->weight_unit, team,
                                [&](Index k, Index j, double shift) {
                                  return anchors_[k * layout_.n_features + j] + shift;
                                });
  }

  const Dataset* rows_;
  MixtureView mixture_;
  std::span<const double> anchors_;
  MomentLayout layout_;
  MarginalDensity density_;
  Buffer<Lanes> packed_anchors_;
};

}  // namespace

Statistics completing_pass(const Dataset& rows, RowSelection selection,
                           const MomentRequest& request, const Team& team) {
  return CompletingPass(rows, request, team).run(selection, team);
}

}  // namespace gmmfast
