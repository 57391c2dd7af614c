#include "missing/completed_strip.hpp"

#include <cmath>
#include <numbers>

#include "kernels/whiten.hpp"
#include "missing/gap_lanes.hpp"

namespace gmmfast {
namespace {

using Lanes = MarginalDensity::Lanes;

constexpr int kWidth = kLanes<double>;

/// Rows of one run that are completed side by side, to share loads and hide latency.
constexpr int kTogether = 6;
static_assert(CompletedStrip::kRows % kTogether == 0);

GMMFAST_INLINE Lanes less_exponent(Lanes log2_term, Lanes whitened) {
  return mul_subtract_from(whitened * (std::numbers::log2e / 2), whitened, log2_term);
}

/// Solves L Lᵀ x = b in place for (size, Count) right-hand sides, in the rows from `first` on; b
/// must be zero before them. L is a packed lower triangle with the reciprocals of its diagonal.
template <int Count>
GMMFAST_INLINE void solve(const Lanes* lower, Index first, Index size, Lanes* b) {
  const auto eliminate = [b](Index i, Lanes pivot, Index begin, Index end, const auto& entry) {
    Lanes rest[Count];
    GMMFAST_UNROLL
    for (int c = 0; c < Count; ++c) rest[c] = b[i * Count + c];
    for (Index j = begin; j < end; ++j) {
      GMMFAST_UNROLL
      for (int c = 0; c < Count; ++c)
        rest[c] = mul_subtract_from(entry(j), b[j * Count + c], rest[c]);
    }
    GMMFAST_UNROLL
    for (int c = 0; c < Count; ++c) b[i * Count + c] = rest[c] * pivot;
  };
  for (Index i = first; i < size; ++i) {
    const Lanes* row = lower + triangle_size(i);
    eliminate(i, row[i], first, i, [=](Index j) { return row[j]; });
  }
  for (Index i = size - 1; i >= first; --i) {
    eliminate(i, lower[triangle_size(i) + i], i + 1, size,
              [=](Index j) { return lower[triangle_size(j) + i]; });
  }
}

/// Gives `Count` rows' missing deviations, which must be zero, their conditional means.
template <int Count>
void complete_rows(const Lanes* precisions, Index n_features, const Lanes* lower,
                   std::span<const Index> missing, Lanes* deviations, Lanes* solution) {
  constexpr Index kStride = CompletedStrip::kRows;
  const Index size = std::ssize(missing);
  for (Index a = 0; a < size; ++a) {
    const Lanes* precision = precisions + missing[a] * n_features;
    Lanes pulls[Count] = {};
    for (Index j = 0; j < n_features; ++j) {
      GMMFAST_UNROLL
      for (int c = 0; c < Count; ++c)
        pulls[c] = mul_subtract_from(precision[j], deviations[j * kStride + c], pulls[c]);
    }
    GMMFAST_UNROLL
    for (int c = 0; c < Count; ++c) solution[a * Count + c] = pulls[c];
  }
  solve<Count>(lower, 0, size, solution);
  for (Index a = 0; a < size; ++a) {
    GMMFAST_UNROLL
    for (int c = 0; c < Count; ++c) deviations[missing[a] * kStride + c] = solution[a * Count + c];
  }
}

/// Takes the exponents of `Width` whitened features, from `first` on, off kTogether rows' terms.
/// `factor` points at the first of their packed columns.
template <int Width>
GMMFAST_INLINE void subtract_panel(const Lanes* factor, Index first, const Lanes* deviations,
                                   Lanes* terms) {
  Lanes whitened[Width][kTogether] = {};
  const auto add_feature = [&](Index i, int from) __attribute__((always_inline)) {
    Lanes entries[Width];
    GMMFAST_UNROLL
    for (int j = from; j < Width; ++j)
      entries[j] = in_register(factor[j * first + triangle_size(j) + i]);
    GMMFAST_UNROLL
    for (int r = 0; r < kTogether; ++r) {
      const Lanes deviation = in_register(deviations[i * CompletedStrip::kRows + r]);
      GMMFAST_UNROLL
      for (int j = from; j < Width; ++j)
        whitened[j][r] = mul_add(entries[j], deviation, whitened[j][r]);
    }
  };
  for (Index i = 0; i < first; ++i) add_feature(i, 0);
  GMMFAST_UNROLL
  for (int j = 0; j < Width; ++j) {
    add_feature(first + j, j);
    GMMFAST_UNROLL
    for (int r = 0; r < kTogether; ++r) terms[r] = less_exponent(terms[r], whitened[j][r]);
  }
}

}  // namespace

CompletedStrip::CompletedStrip(const MarginalDensity& density)
    : density_(&density),
      shape_(density.shape_),
      values_(shape_.n_features * kRows),
      missing_(values_.size()) {
  runs_.reserve(kRows);
  deviations_.reserve(density.n_groups_ * shape_.n_features * kRows);
  solution_.reserve(shape_.n_features * kTogether);
  terms_.reserve(density.n_groups_ * kWidth);
}

void CompletedStrip::load(const Rows& rows, RowSelection selection) {
  const Index d = shape_.n_features;
  double* values = values_.data();
  with_storage<double>(rows, [&](const auto* data) {
    for (int r = 0; r < kRows; ++r) {
      const auto* row = data + selection[std::min<Index>(r, selection.count - 1)] * rows.row_stride;
      for (Index j = 0; j < d; ++j) values[j * kRows + r] = row[j * rows.column_stride];
    }
  });
  find_runs();

  for (Index group = 0; group < density_->n_groups_; ++group) {
    Lanes* deviation = deviations(group);
    for (Index j = 0; j < d; ++j) {
      const Lanes mean = density_->means(group)[j];
      GMMFAST_UNROLL
      for (int r = 0; r < kRows; ++r) deviation[j * kRows + r] = values[j * kRows + r] - mean;
    }
    Lanes terms[kRows];
    for (const Run& run : runs_) {
      std::fill(terms + run.first, terms + run.end, factorise(run, group));
      complete(run, group);
    }
    subtract_exponents(group, terms);
    for (int v = 0; v < kStripVectors; ++v) {
      Square<double> square;
      for (int i = 0; i < kWidth; ++i) square.packet[i] = terms[v * kWidth + i];
      transpose(square);
      for (int i = 0; i < kWidth; ++i) terms_.data()[group * kWidth + i][v] = square.packet[i];
    }
  }
}

void CompletedStrip::find_runs() {
  const Index d = shape_.n_features;
  const double* values = values_.data();
  unsigned beginnings = 1;  // One bit for each row.
  for (Index j = 0; j < d; ++j) {
    unsigned gaps = 0;
    for (unsigned r = 0; r < kRows; r += kWidth)
      gaps |= nan_lanes(gmmfast::load<double>(values + j * kRows + r)) << r;
    beginnings |= gaps ^ (gaps << 1U);
  }
  runs_.clear();
  Index* columns = missing_.data();
  Index factor_offset = 0;
  for (int r = 0; r < kRows; ++r) {
    if ((beginnings >> static_cast<unsigned>(r) & 1U) == 0) {
      ++runs_.back().end;
      continue;
    }
    Index count = 0;
    for (Index j = 0; j < d; ++j) {
      columns[count] = j;
      count += static_cast<Index>(std::isnan(values[j * kRows + r]));
    }
    runs_.push_back({r, r + 1, {columns, columns + count}, factor_offset});
    columns += count;
    if (shape_.has_matrices()) factor_offset += density_->n_groups_ * triangle_size(count);
  }
  block_factors_.reserve(factor_offset);
}

Lanes* CompletedStrip::factor_of(const Run& run, Index group) const {
  return block_factors_.data() + run.factor_offset + group * triangle_size(std::ssize(run.missing));
}

Lanes CompletedStrip::factorise(const Run& run, Index group) {
  const Index d = shape_.n_features;
  const Index size = std::ssize(run.missing);
  Lanes log2_peak = density_->log2_peaks_.data()[group];
  for (Index a = 0; a < size; ++a) {
    Lanes pivot;
    if (shape_.has_matrices()) {
      const Lanes* precision = density_->precisions_.data() + (group * d + run.missing[a]) * d;
      Lanes* lower = factor_of(run, group);
      Lanes* row = lower + triangle_size(a);
      const auto unexplained = [&](Index b) {
        const Lanes* other = lower + triangle_size(b);
        Lanes rest = precision[run.missing[b]];
        for (Index c = 0; c < b; ++c) rest = mul_subtract_from(row[c], other[c], rest);
        return rest;
      };
      for (Index b = 0; b < a; ++b) row[b] = unexplained(b) * lower[triangle_size(b) + b];
      pivot = lane_sqrt(unexplained(a));
      row[a] = 1.0 / pivot;
    } else {
      pivot = density_->factors_.data()[group * d + run.missing[a]];
    }
    log2_peak += kLog2RootTwoPi - lane_log2(pivot);
  }
  // Where nothing was observed, all but the weight cancels.
  return size == d ? density_->log2_weights_.data()[group] : log2_peak;
}

void CompletedStrip::complete(const Run& run, Index group) {
  const Index d = shape_.n_features;
  const Index size = std::ssize(run.missing);
  const Index* missing = run.missing.data();
  Lanes* deviation = deviations(group);
  for (Index a = 0; a < size; ++a) {
    Lanes* column = deviation + missing[a] * kRows;
    for (int r = run.first; r < run.end; ++r) column[r] = Lanes{};
  }
  if (!shape_.has_matrices() || size == 0) return;
  const Lanes* lower = factor_of(run, group);
  const Lanes* precisions = density_->precisions_.data() + group * d * d;
  int r = run.first;
  for (; r + kTogether <= run.end; r += kTogether)
    complete_rows<kTogether>(precisions, d, lower, run.missing, deviation + r, solution_.data());
  for (; r < run.end; ++r)
    complete_rows<1>(precisions, d, lower, run.missing, deviation + r, solution_.data());
}

void CompletedStrip::subtract_exponents(Index group, Lanes* terms) const {
  const Lanes* factor = density_->factors_.data() + group * density_->factor_size_;
  const Lanes* deviation = deviations(group);
  const Index d = shape_.n_features;
  if (!shape_.has_matrices()) {
    for (Index j = 0; j < d; ++j) {
      GMMFAST_UNROLL
      for (int r = 0; r < kRows; ++r)
        terms[r] = less_exponent(terms[r], factor[j] * deviation[j * kRows + r]);
    }
    return;
  }
  const auto subtract = [&](Index first, auto width) {
    for (int r = 0; r < kRows; r += kTogether)
      subtract_panel<width>(factor + triangle_size(first), first, deviation + r, terms + r);
  };
  constexpr int kPanel = kManyRegisters ? 4 : 2;
  Index first = 0;
  for (; first < d % kPanel; ++first) subtract(first, std::integral_constant<int, 1>{});
  for (; first < d; first += kPanel) subtract(first, std::integral_constant<int, kPanel>{});
}

std::span<const Lanes> CompletedStrip::conditional_covariance(const Run& run, Index group,
                                                              Index a) {
  Lanes* column = solution_.data();
  if (!shape_.has_matrices()) {
    const Lanes scale = density_->factors_.data()[group * shape_.n_features + run.missing[a]];
    column[0] = 1.0 / (scale * scale);
    return {column, 1};
  }
  const Index size = std::ssize(run.missing);
  for (Index b = a; b < size; ++b) column[b] = broadcast(b == a ? 1.0 : 0.0);
  solve<1>(factor_of(run, group), a, size, column);
  return {column + a, column + size};
}

void CompletedStrip::by_row(const Column<double>* columns, Index group, Lanes* rows) const {
  for (int v = 0; v < kStripVectors; ++v) {
    const Square<double> square = rows_of(columns, shape_.n_components, v, group * kWidth);
    for (int i = 0; i < kWidth; ++i) rows[v * kWidth + i] = square.packet[i];
  }
}

}  // namespace gmmfast
