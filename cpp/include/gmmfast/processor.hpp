#pragma once

#include <vector>

namespace gmmfast {

/// The builds of the core that this processor can run, narrowest first. Call it only from code
/// compiled for the baseline. The features mirror the flags in CMakeLists.txt.
inline std::vector<const char*> supported_instruction_sets() {
  std::vector<const char*> names = {"baseline"};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    names.push_back("avx2");
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
      names.push_back("avx512");
    }
  }
#endif
  return names;
}

}  // namespace gmmfast
