#include "gaussian/covariance.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <atomic>
#include <cmath>
#include <string_view>

#include "errors.hpp"
#include "kernels/sum_of.hpp"

namespace gmmfast {
namespace {

// Eigen works on aligned copies throughout, so that no result depends on an array's address. The
// copies are column-major: a C-ordered upper triangle reads as its transpose, a lower one.
using Matrix = Eigen::MatrixXd;

Matrix copy_of(const double* values, Index n) { return Matrix::Map(values, n, n); }

/// Up to this size Eigen's blocking and allocations cost more than the arithmetic.
constexpr Index kSmall = 48;
/// The same for its matrix products.
constexpr Index kTiny = 7;

/// Inverts a lower triangle in place by halves, which takes a third of a general solve's work.
void invert_lower(Eigen::Ref<Matrix> lower) {
  const Index n = lower.rows();
  if (n <= kSmall / 2) {
    lower = lower.triangularView<Eigen::Lower>().solve(Matrix::Identity(n, n)).eval();
    return;
  }
  const Index half = n / 2;
  auto top = lower.topLeftCorner(half, half);
  auto bottom = lower.bottomRightCorner(n - half, n - half);
  auto corner = lower.bottomLeftCorner(n - half, half);
  invert_lower(top);
  invert_lower(bottom);
  const Matrix product = corner * top.triangularView<Eigen::Lower>();
  corner.noalias() = bottom.triangularView<Eigen::Lower>() * (-product).eval();
}

/// Replaces a symmetric matrix by its Cholesky factor. Returns whether it was positive definite.
bool to_lower_root(Matrix& matrix) {
  const Eigen::LLT<Matrix> cholesky(matrix);
  matrix = cholesky.matrixL();
  return cholesky.info() == Eigen::Success && matrix.diagonal().allFinite();
}

bool factorise_large(const double* covariance, Index n, double* upper) {
  Matrix lower = copy_of(covariance, n);
  if (!to_lower_root(lower)) return false;
  invert_lower(lower);
  Matrix::Map(upper, n, n) = lower;
  return true;
}

/// Gaussian elimination on [covariance | I], which leaves L⁻¹ on the right, up to row scales.
bool factorise_small(const double* covariance, Index n, double* upper) {
  double rest[kSmall * kSmall];
  std::copy_n(covariance, n * n, rest);
  std::fill_n(upper, n * n, 0.0);
  for (Index j = 0; j < n; ++j) {
    double* row = rest + j * n;
    if (!(row[j] > 0)) return false;
    const double inverse = 1 / row[j];
    upper[j * n + j] = 1;
    for (Index i = j + 1; i < n; ++i) {
      const double multiplier = row[i] * inverse;
      for (Index m = i; m < n; ++m) rest[i * n + m] -= multiplier * row[m];
      row[i] = multiplier;
    }
    const double scale = std::sqrt(inverse);
    for (Index i = 0; i <= j; ++i) {
      const double entry = upper[i * n + j];
      for (Index m = j + 1; m < n; ++m) upper[i * n + m] -= entry * row[m];
      upper[i * n + j] = entry * scale;
    }
  }
  return true;
}

void require_symmetric(const double* matrix, Index n, Index k, std::string_view name) {
  // Loose enough for a matrix that was inverted in float32.
  constexpr double kTolerance = 1e-4;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double scale = std::sqrt(matrix[i * n + i]) * std::sqrt(matrix[j * n + j]);
      if (std::abs(matrix[i * n + j] - matrix[j * n + i]) > kTolerance * scale) {
        reject("the ", name, " of component ", k, " is not symmetric (see row ", i, ", column ", j,
               ").");
      }
    }
  }
}

/// Applies convert(input, output), which returns success, to each covariance-shaped entry. If
/// `name` is given, the inputs must be symmetric and positive definite.
template <class Convert>
std::vector<double> convert_each(const MixtureShape& shape, std::span<const double> input,
                                 std::string_view name, const Team& team, const Convert& convert) {
  const Index size = shape.covariance_size();
  if (std::ssize(input) != shape.n_covariances() * size) {
    reject("expected ", shape.n_covariances() * size, " covariance values, got ", input.size(),
           ".");
  }
  std::vector<double> output(input.size());
  std::vector<char> succeeded(shape.n_covariances());
  team.for_each(shape.n_covariances(), factorisation_cycles(shape),
                [&](Index k) { succeeded[k] = convert(&input[k * size], &output[k * size]); });
  for (Index k = 0; !name.empty() && k < shape.n_covariances(); ++k) {
    if (shape.has_matrices()) require_symmetric(&input[k * size], shape.n_features, k, name);
    if (succeeded[k] == 0) reject("the ", name, " of component ", k, " is not positive definite.");
  }
  return output;
}

/// output = rule(input) for each of a diagonal or spherical covariance's numbers.
template <class Rule>
bool convert_elements(const MixtureShape& shape, const double* input, double* output,
                      const Rule& rule) {
  const Index size = shape.covariance_size();
  std::transform(input, input + size, output, rule);
  return std::all_of(input, input + size, [](double x) { return x > 0 && std::isfinite(x); });
}

enum class Inputs : std::uint8_t { covariances, precisions };

/// Upper triangular R with RᵀR = covariance, or with R Rᵀ = precision.
std::vector<double> upper_roots(const MixtureShape& shape, std::span<const double> values,
                                Inputs inputs, const Execution& execution) {
  // With the features in reverse order, the lower Cholesky factor becomes a precision's upper one.
  const bool reversed = inputs == Inputs::precisions;
  const auto convert = [&](const double* in, double* out) {
    if (!shape.has_matrices()) {
      return convert_elements(shape, in, out, [](double x) { return std::sqrt(x); });
    }
    const Index n = shape.n_features;
    Matrix lower = copy_of(in, n);
    if (reversed) lower.reverseInPlace();
    const bool succeeded = to_lower_root(lower);
    Matrix::Map(out, n, n) = reversed ? Matrix(lower.reverse().transpose()) : lower;
    return succeeded;
  };
  Supervisor supervisor(execution);
  return convert_each(shape, values, reversed ? "precision" : "covariance", Team(supervisor),
                      convert);
}

/// Writes AᵀA, exactly symmetric.
void write_gram(const Matrix& a, double* output) {
  Matrix gram = Matrix::Zero(a.cols(), a.cols());
  gram.selfadjointView<Eigen::Lower>().rankUpdate(a.transpose());
  Matrix::Map(output, a.cols(), a.cols()) = gram.selfadjointView<Eigen::Lower>();
}

bool is_upper_triangular(const MixtureShape& shape, std::span<const double> factors) {
  if (!shape.has_matrices()) return true;
  const Index d = shape.n_features;
  const double* row = factors.data();
  for (Index i = 0; i < shape.n_covariances() * d; ++i, row += d) {
    bool any = false;
    for (Index j = 0; j < i % d; ++j) any |= row[j] != 0;
    if (any) return false;
  }
  return true;
}

}  // namespace

double factorisation_cycles(const MixtureShape& shape) {
  const auto d = static_cast<double>(shape.n_features);
  return 50 + (shape.has_matrices() ? d * d * (d / 16 + 12) : 8 * d);
}

double factorise(const MixtureShape& shape, const double* covariance, double* precision_cholesky) {
  if (!shape.has_matrices()) {
    const auto inverse_root = [](double x) { return 1 / std::sqrt(x); };
    return convert_elements(shape, covariance, precision_cholesky, inverse_root) ? 1 : 0;
  }
  const Index n = shape.n_features;
  if (!(n <= kSmall ? factorise_small : factorise_large)(covariance, n, precision_cholesky))
    return 0;
  double smallest = 1;
  for (Index j = 0; j < n; ++j) {
    const double* row = precision_cholesky + j * (n + 1);
    const double share =
        1 / (covariance[j * (n + 1)] * sum_of(n - j, [&](Index i) { return row[i] * row[i]; }));
    if (!(share > 0)) return 0;
    smallest = std::min(smallest, share);
  }
  return smallest;
}

void write_precision(const MixtureShape& shape, const double* precision_cholesky,
                     double* precision) {
  const Index n = shape.n_features;
  if (!shape.has_matrices()) {
    convert_elements(shape, precision_cholesky, precision, [](double x) { return x * x; });
  } else if (n > kTiny) {
    write_gram(copy_of(precision_cholesky, n), precision);
  } else {
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j <= i; ++j) {
        precision[i * n + j] = precision[j * n + i] =
            dot(precision_cholesky + i * n, precision_cholesky + j * n, n);
      }
    }
  }
}

double log_root_determinant(const MixtureShape& shape, const double* precision_cholesky) {
  return sum_of(shape.n_features,
                [&](Index j) { return std::log(precision_cholesky[variance_index(shape, 0, j)]); });
}

void add_outer_product(const MixtureShape& shape, double scale, const double* v, double* out) {
  const Index n = shape.n_features;
  if (shape.covariance_type == CovarianceType::spherical) {
    *out += scale * dot(v, v, n) / static_cast<double>(n);
  } else if (shape.covariance_type == CovarianceType::diag) {
    for (Index j = 0; j < n; ++j) out[j] += scale * (v[j] * v[j]);
  } else {
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; ++j) out[i * n + j] += scale * (v[i] * v[j]);
    }
  }
}

void multiply(const MixtureShape& shape, const double* a, const double* v, double* product) {
  const Index n = shape.n_features;
  for (Index j = 0; j < n; ++j) {
    product[j] =
        shape.has_matrices() ? dot(a + j * n, v, n) : a[variance_index(shape, 0, j)] * v[j];
  }
}

void sandwich(const MixtureShape& shape, double scale, const double* a, const double* b,
              double* out) {
  const Index n = shape.n_features;
  if (!shape.has_matrices()) {
    for (Index j = 0; j < shape.covariance_size(); ++j) out[j] = scale * (a[j] * b[j]) * a[j];
  } else if (n > kTiny) {
    const Matrix outer = copy_of(a, n);
    const Matrix half = outer * copy_of(b, n);
    const Matrix whole = half * outer;
    Matrix::Map(out, n, n) = scale / 2 * (whole + whole.transpose());
  } else {
    double half[kTiny * kTiny];
    for (Index i = 0; i < n; ++i) multiply(shape, b, a + i * n, half + i * n);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j <= i; ++j)
        out[i * n + j] = out[j * n + i] = scale * dot(half + i * n, a + j * n, n);
    }
  }
}

double trace_of_product(const MixtureShape& shape, const double* a, const double* b) {
  const Index copies = shape.n_features / shape.n_variances();
  return static_cast<double>(copies) * dot(a, b, shape.covariance_size());
}

double quadratic_form(const MixtureShape& shape, const double* a, const double* v) {
  const Index n = shape.n_features;
  return sum_of(n, [&](Index j) {
    return v[j] *
           (shape.has_matrices() ? dot(a + j * n, v, n) : a[variance_index(shape, 0, j)] * v[j]);
  });
}

std::vector<double> covariances_from_cholesky(const MixtureShape& shape,
                                              std::span<const double> precisions_cholesky,
                                              const Team& team) {
  return convert_each(shape, precisions_cholesky, "", team, [&](const double* in, double* out) {
    if (shape.covariance_size() == 1 || !shape.has_matrices()) {
      return convert_elements(shape, in, out, [](double x) { return 1 / (x * x); });
    }
    Matrix lower = copy_of(in, shape.n_features);
    invert_lower(lower);
    write_gram(lower.transpose(), out);
    return true;
  });
}

std::vector<double> roots_from_covariances(const MixtureShape& shape,
                                           std::span<const double> covariances,
                                           const Execution& execution) {
  return upper_roots(shape, covariances, Inputs::covariances, execution);
}

std::vector<double> cholesky_from_covariances(const MixtureShape& shape,
                                              std::span<const double> covariances,
                                              const Execution& execution) {
  Supervisor supervisor(execution);
  return convert_each(shape, covariances, "covariance", Team(supervisor),
                      [&](const double* in, double* out) { return factorise(shape, in, out) > 0; });
}

std::vector<double> cholesky_from_precisions(const MixtureShape& shape,
                                             std::span<const double> precisions,
                                             const Execution& execution) {
  return upper_roots(shape, precisions, Inputs::precisions, execution);
}

std::vector<double> precisions_from_cholesky(const MixtureShape& shape,
                                             std::span<const double> precisions_cholesky,
                                             const Execution& execution) {
  Supervisor supervisor(execution);
  const auto convert = [&](const double* in, double* out) {
    write_precision(shape, in, out);
    return true;
  };
  return convert_each(shape, precisions_cholesky, "", Team(supervisor), convert);
}

std::vector<double> refactor_as_upper(const MixtureShape& shape, std::span<const double> factors,
                                      const Execution& execution) {
  if (is_upper_triangular(shape, factors)) return {};
  return cholesky_from_precisions(shape, precisions_from_cholesky(shape, factors, execution),
                                  execution);
}

}  // namespace gmmfast
