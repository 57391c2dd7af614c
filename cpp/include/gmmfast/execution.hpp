// How a call runs, as opposed to what it computes. Nothing here changes a result's bits.
//
// Every call reports bad input with std::invalid_argument and an impossible size with
// std::bad_alloc.
#pragma once

#include <functional>
#include <string>

namespace gmmfast {

struct Execution {
  /// 0 takes the OpenMP limit in force, within the affinity mask and the container's quota.
  int n_threads = 0;
  /// Runs on the calling thread about ten times a second. Throw from it to abandon the call.
  std::function<void()> poll;
};

struct Configuration {
  std::string instruction_set;
  std::string openmp_runtime;
  std::string eigen_version;
  std::string compiler;
  int default_threads = 1;
};

Configuration configuration();

}  // namespace gmmfast
