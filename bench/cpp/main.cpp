// Times the core without Python, against the machine's measured multiply-add peak.
#include <cstdio>
#include <exception>
#include <iostream>

#include "gmmfast/execution.hpp"
#include "peak.hpp"
#include "workloads.hpp"

namespace gmmfast::bench {
namespace {

constexpr const char* kJsonHead =
    R"({"model": "%s", "precision": "%s", "instruction_set": "%s", "threads": %d, )"
    R"("peak_gflops": %.1f, "results": [)";
constexpr const char* kJsonRow =
    R"({"n_samples": %td, "n_features": %td, "n_components": %td, "ms_per_iteration": %.6g, )"
    R"("gflops": %.1f, "percent_of_peak": %.1f, "objective": %.12g})";
constexpr const char* kTableHead =
    "%s, %s, %s, %d threads; multiply-add peak %.1f GFLOP/s\n"
    "         N     D     K  ms/iteration   GFLOP/s  of peak  objective\n";
constexpr const char* kTableRow = "%10td %5td %5td %13.4g %9.1f %7.1f%%  %.12g\n";

void run(const Options& options) {
  const Configuration build = configuration();
  const int n_threads = options.threads > 0 ? options.threads : build.default_threads;
  const double peak = measure_peak_flops(
      options.precision == "float32" ? Precision::float32 : Precision::float64, n_threads);
  const std::string model =
      options.model != "mixture" ? options.model : options.covariance + " " + options.model;
  std::printf(options.json ? kJsonHead : kTableHead, model.c_str(), options.precision.c_str(),
              build.instruction_set.c_str(), n_threads, peak / 1e9);
  for (const Shape& shape : options.shapes) {
    const Timing timing = time_workload(options, shape);
    const double flops = timing.flops_per_iteration / timing.seconds_per_iteration;
    if (options.json && &shape != options.shapes.data()) std::printf(", ");
    std::printf(options.json ? kJsonRow : kTableRow, shape.n_samples, shape.n_features,
                shape.n_components, timing.seconds_per_iteration * 1e3, flops / 1e9,
                100 * flops / peak, timing.objective);
  }
  if (options.json) std::printf("]}\n");
}

}  // namespace
}  // namespace gmmfast::bench

int main(int argc, char** argv) {
  using namespace gmmfast::bench;
  try {
    const Options options = parse_options({argv + 1, argv + argc});
    if (options.help) {
      std::cout << kUsage;
    } else {
      run(options);
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "gmmfast_bench: " << error.what() << " (see --help)\n";
    return 2;
  }
}
