// Golub and Kahan's reduction. It is bound by the cache's bandwidth, so each step reads the matrix
// once, not four times: a row takes the last reflection from the left, then the next from the
// right, and adds its share to the next from the left.
#include "regression/bidiagonal.hpp"

#include <numeric>

#include "blocks.hpp"

namespace gmmfast {
namespace {

/// What one step does to each row. The vectors start at the first one that is still changing.
struct Step {
  Index n_vectors;
  const Lanes* left_amounts;  ///< The row loses its tail entry times this.
  const Lanes* right;         ///< The direction of the reflection from the right.
  double right_weight;
  Index column;  ///< The next to be cleared, counted from the first vector.
};

/// Updates `Count` rows and their entries in `tails`, and adds those times the rows to `products`.
template <int Count>
void sweep_rows(const Step step, Lanes* rows, Index stride, double* tails, double* products) {
  Lanes entries[Count];
  Lanes amounts[Count] = {};
  GMMFAST_UNROLL
  for (int i = 0; i < Count; ++i) entries[i] = broadcast(tails[i]);
  for (Index v = 0; v < step.n_vectors; ++v) {
    const Lanes left = step.left_amounts[v];
    const Lanes right = step.right[v];
    GMMFAST_UNROLL
    for (int i = 0; i < Count; ++i) {
      const Lanes values = mul_subtract_from(entries[i], left, rows[i * stride + v]);
      amounts[i] = mul_add(values, right, amounts[i]);
      rows[i * stride + v] = values;
    }
  }
  GMMFAST_UNROLL
  for (int i = 0; i < Count; ++i) {
    const double amount = sum_lanes(amounts[i]) * step.right_weight;
    amounts[i] = broadcast(amount);
    entries[i] = mul_subtract_from(amounts[i], broadcast(values_of(step.right)[step.column]),
                                   broadcast(values_of(rows + i * stride)[step.column]));
    tails[i] = entries[i][0];
  }
  for (Index v = 0; v < step.n_vectors; ++v, products += kPanelColumns) {
    const Lanes right = step.right[v];
    Lanes sum = load<double>(products);
    GMMFAST_UNROLL
    for (int i = 0; i < Count; ++i) {
      const Lanes values = mul_subtract_from(amounts[i], right, rows[i * stride + v]);
      sum = mul_add(entries[i], values, sum);
      rows[i * stride + v] = values;
    }
    store(products, sum);
  }
}

double sum_of_squares(const double* first, const double* end) {
  return std::inner_product(first, end, first, 0.0);
}

}  // namespace

BidiagonalForm::BidiagonalForm(const Rows& matrix, const Rows& targets, const Team& team)
    : n_(matrix.n_samples),
      n_targets_(targets.n_features),
      stride_(ceil_div(n_ + n_targets_, kPanelColumns) / 2 * 2 + 1),
      order_(n_),
      reflection_weights_(n_),
      bidiagonal_{std::vector<double>(n_), std::vector<double>(n_),
                  std::vector<double>(n_ * n_targets_)} {
  copy_sorted(matrix, targets);
  reduce(team);
}

/// With the largest columns first, those in much smaller units keep their digits.
void BidiagonalForm::copy_sorted(const Rows& matrix, const Rows& targets) {
  std::vector<double> sizes(n_);
  for (Index i = 0; i < n_; ++i) {
    for (Index j = 0; j < n_; ++j) sizes[j] += std::abs(matrix.at(i, j));
  }
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  rows_.reserve(n_ * stride_);
  for (Index i = 0; i < n_; ++i) {
    double* values = values_of(row(i));
    for (Index j = 0; j < n_; ++j) values[j] = matrix.at(i, order_[j]);
    for (Index t = 0; t < n_targets_; ++t) values[n_ + t] = targets.at(i, t);
    std::fill(values + n_ + n_targets_, values + stride_ * kPanelColumns, 0.0);
  }
}

void BidiagonalForm::reduce(const Team& team) {
  constexpr int kRowsAtOnce = 4;
  constexpr Index kBlocks = 8;
  const Index width = stride_ * kPanelColumns;
  Buffer<Lanes> buffer;
  Lanes* left_amounts = buffer.reserve(stride_);
  std::fill_n(left_amounts, stride_, Lanes{});
  double* amounts = values_of(left_amounts);
  // The column to be cleared, and its products with all columns, in the rows below the diagonal.
  std::vector<double> tails(n_);
  std::vector<double> products(width);

  // Takes rows from `i` on through a step. Row i is the next head, so it adds no products.
  const auto sweep = [&](Index i, const Lanes* right, double right_weight) {
    const Index skipped = i / kPanelColumns;
    const Step step{stride_ - skipped, left_amounts + skipped, right + skipped, right_weight,
                    i % kPanelColumns};
    const std::span live = std::span(products).subspan(skipped * kPanelColumns);
    sweep_rows<1>(step, row(i) + skipped, stride_, &tails[i], live.data());
    std::ranges::fill(live, 0.0);
    const Index n_below = n_ - i - 1;
    if (n_below == 0) return;
    const Blocks blocks(n_below, 5.0 * double(step.n_vectors), kRowsAtOnce, n_below / kBlocks);
    blocks.sum(team, live, [&](RowRange block, double* partial) {
      const FlushSubnormals flush;
      block.in_pieces(kRowsAtOnce, [&](RowRange piece) {
        const Index first = i + 1 + piece.first;
        with_constant<kRowsAtOnce>(piece.count, [&](auto count) {
          sweep_rows<count>(step, row(first) + skipped, stride_, &tails[first], partial);
        });
      });
    });
  };

  if (n_ > 0) sweep(0, left_amounts, 0);
  for (Index i = 0; i < n_; ++i) {
    double* head = values_of(row(i));
    const Reflection left(tails[i], sum_of_squares(&tails[i] + 1, tails.data() + n_));
    bidiagonal_.diagonal[i] = left.image;
    amounts[i] = 0;
    for (Index j = i + 1; j < width; ++j) {
      amounts[j] = (left.head * head[j] + products[j]) * left.weight;
      head[j] -= left.head * amounts[j];
    }
    std::copy_n(head + n_, n_targets_, &bidiagonal_.projections[i * n_targets_]);
    if (i + 1 == n_) break;

    const Reflection right(head[i + 1], sum_of_squares(head + i + 2, head + n_));
    bidiagonal_.above[i] = right.image;
    reflection_weights_[i] = right.weight;
    std::fill(head, head + i + 1, 0.0);
    head[i + 1] = right.head;
    std::fill(head + n_, head + width, 0.0);
    sweep(i + 1, row(i), right.weight);
    team.checkpoint();
  }
}

std::vector<double> BidiagonalForm::solve(Index target, double ridge) const {
  const Index n_vectors = ceil_div(n_ + 1, kPanelColumns);
  Buffer<Lanes> buffer;
  Lanes* vectors = buffer.reserve(n_vectors);
  std::fill_n(vectors, n_vectors, Lanes{});
  double* x = values_of(vectors);

  // Rotations fold the penalty's rows into B, which stays bidiagonal; nothing is squared.
  std::vector<double> above(n_);
  const double root = std::sqrt(ridge);
  double penalty = root;
  double penalty_target = 0;
  for (Index i = 0; i < n_; ++i) {
    const double value = bidiagonal_.projections[i * n_targets_ + target];
    const double pivot = std::hypot(bidiagonal_.diagonal[i], penalty);
    const double cosine = bidiagonal_.diagonal[i] / pivot;
    const double sine = penalty / pivot;
    x[i] = (cosine * value + sine * penalty_target) / pivot;
    above[i] = cosine * bidiagonal_.above[i] / pivot;
    const double spill = -sine * bidiagonal_.above[i];
    penalty = std::hypot(spill, root);
    penalty_target = spill / penalty * (cosine * penalty_target - sine * value);
  }
  for (Index i = n_ - 1; i >= 0; --i) x[i] -= above[i] * x[i + 1];

  for (Index i = n_ - 2; i >= 0; --i) {
    const Index first = i / kPanelColumns;
    const Lanes* direction = row(i) + first;
    Lanes* live = vectors + first;
    const Lanes products = sum_terms(
        n_vectors - first, [&](Index v, Lanes sum) { return mul_add(direction[v], live[v], sum); });
    const Lanes amount = broadcast(sum_lanes(products) * reflection_weights_[i]);
    for (Index v = 0; v < n_vectors - first; ++v) {
      live[v] = mul_subtract_from(amount, direction[v], live[v]);
    }
  }
  std::vector<double> solution(n_);
  for (Index j = 0; j < n_; ++j) solution[order_[j]] = x[j];
  return solution;
}

}  // namespace gmmfast
