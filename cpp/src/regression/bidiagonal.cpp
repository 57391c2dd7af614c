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

/// Takes many rows through a step, in blocks that the shape alone sets.
///
/// Blocks::sum would deal them out anew at each step. Here a thread takes neighbouring blocks, and
/// mostly the same ones as last time, which are still in its cache.
class Sweeper {
 public:
  explicit Sweeper(Index stride) : stride_(stride) { partials_.reserve(kMostBlocks * stride); }

  /// There is one row for each of `tails`. Sets `products` to their sum.
  void sweep(const Step& step, Lanes* rows, std::span<double> tails, std::span<double> products,
             const Team& team) const {
    const Index n_rows = std::ssize(tails);
    const Index n_blocks = n_rows * step.n_vectors < kLeastSharedVectors ? 1 : kMostBlocks;
    const Index n_tasks = n_blocks == 1 ? 1 : std::min<Index>(n_blocks, team.size());
    team.for_each(n_tasks, [&](Index task) {
      const FlushSubnormals flush;
      for (Index b = n_blocks * task / n_tasks; b < n_blocks * (task + 1) / n_tasks; ++b) {
        std::fill_n(partial(b), products.size(), 0.0);
        const Index first = n_rows * b / n_blocks;
        const RowRange block{first, n_rows * (b + 1) / n_blocks - first};
        block.in_pieces(kRowsAtOnce, [&](RowRange piece) {
          with_constant<kRowsAtOnce>(piece.count, [&](auto count) {
            sweep_rows<count>(step, rows + piece.first * stride_, stride_, &tails[piece.first],
                              partial(b));
          });
        });
      }
    });
    std::ranges::fill(products, 0.0);
    for (Index b = 0; b < n_blocks; ++b) {
      std::transform(products.begin(), products.end(), partial(b), products.begin(), std::plus{});
    }
  }

 private:
  static constexpr int kRowsAtOnce = 4;
  static constexpr Index kMostBlocks = 8;
  static constexpr Index kLeastSharedVectors = 16'000;

  [[nodiscard]] double* partial(Index block) const {
    return values_of(partials_.data() + block * stride_);
  }

  Index stride_;
  Buffer<Lanes> partials_;
};

double sum_of_squares(const double* first, const double* end) {
  return std::inner_product(first, end, first, 0.0);
}

}  // namespace

BidiagonalForm::BidiagonalForm(const Rows& matrix, const Rows& targets, const Team& team)
    : n_(matrix.n_samples),
      n_targets_(targets.n_features),
      stride_(ceil_div(n_ + n_targets_, kPanelColumns) / 2 * 2 + 1),
      sizes_(n_),
      order_(n_),
      reflection_weights_(n_),
      bidiagonal_{std::vector<double>(n_), std::vector<double>(n_),
                  std::vector<double>(n_ * n_targets_)} {
  copy_sorted(matrix, targets);
  reduce(team);
}

/// With the largest columns first, those in much smaller units keep their digits.
void BidiagonalForm::copy_sorted(const Rows& matrix, const Rows& targets) {
  for (Index i = 0; i < n_; ++i) {
    for (Index j = 0; j < n_; ++j) sizes_[j] += std::abs(matrix.at(i, j));
  }
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, [&](Index a, Index b) { return sizes_[a] > sizes_[b]; });
  rows_.reserve(n_ * stride_);
  for (Index i = 0; i < n_; ++i) {
    double* values = values_of(row(i));
    for (Index j = 0; j < n_; ++j) values[j] = matrix.at(i, order_[j]);
    for (Index t = 0; t < n_targets_; ++t) values[n_ + t] = targets.at(i, t);
    std::fill(values + n_ + n_targets_, values + stride_ * kPanelColumns, 0.0);
  }
}

void BidiagonalForm::reduce(const Team& team) {
  const Index width = stride_ * kPanelColumns;
  Buffer<Lanes> buffer;
  Lanes* left_amounts = buffer.reserve(stride_);
  std::fill_n(left_amounts, stride_, Lanes{});
  double* amounts = values_of(left_amounts);
  // The column to be cleared, and its products with all columns, in the rows below the diagonal.
  std::vector<double> tails(n_);
  std::vector<double> products(width);
  const Sweeper sweeper(stride_);

  // Takes rows from `i` on through a step. Row i is the next head, so it adds no products.
  const auto sweep = [&](Index i, const Lanes* right, double right_weight) {
    const Index skipped = i / kPanelColumns;
    const Step step{stride_ - skipped, left_amounts + skipped, right + skipped, right_weight,
                    i % kPanelColumns};
    const std::span live = std::span(products).subspan(skipped * kPanelColumns);
    sweep_rows<1>(step, row(i) + skipped, stride_, &tails[i], live.data());
    sweeper.sweep(step, row(i + 1) + skipped, std::span(tails).subspan(i + 1), live, team);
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
