#pragma once

#include <span>
#include <string>
#include <vector>

#include "gmmfast/rows.hpp"

namespace gmmfast::bench {

inline constexpr const char* kUsage = R"(usage: gmmfast_bench [options]
  --model mixture|kmeans|regression     (default mixture); regression times whole fits, K targets
  --shape N,D,K                         rows, features, components; may be repeated
  --covariance full|tied|diag|spherical (default full)
  --precision float64|float32           (default float64)
  --threads T                           (default: the OpenMP limit)
  --iterations I                        in each fit (default 10)
  --repeats R                           the fastest is reported (default 3)
  --batch B                             fit B such data sets at once; times are per model
  --json                                JSON in place of a table
)";

struct Shape {
  Index n_samples = 0;
  Index n_features = 0;
  Index n_components = 0;
};

struct Options {
  std::string model = "mixture";
  std::vector<Shape> shapes;
  std::string covariance = "full";
  std::string precision = "float64";
  int threads = 0;
  int iterations = 10;
  int repeats = 3;
  int batch = 0;  ///< 0 for a single fit.
  bool json = false;
  bool help = false;
};

/// Throws std::invalid_argument, naming the option.
Options parse_options(std::span<char*> arguments);

}  // namespace gmmfast::bench
