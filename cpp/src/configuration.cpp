#include "errors.hpp"
#include "gmmfast/execution.hpp"
#include "kernels/simd.hpp"
#include "team.hpp"

namespace gmmfast {
namespace {

#ifdef __clang__
constexpr const char* kCompiler = "Clang " __clang_version__;
constexpr const char* kOpenMpLibrary = "libomp";
#else
constexpr const char* kCompiler = "GCC " __VERSION__;
constexpr const char* kOpenMpLibrary = "libgomp";
#endif

#ifdef _OPENMP
constexpr int kOpenMpVersion = _OPENMP;
#else
constexpr int kOpenMpVersion = 0;
#endif

}  // namespace

Configuration configuration() {
  return {.instruction_set = kInstructionSet,
          .openmp_runtime = kOpenMpVersion > 0
                                ? sentence(kOpenMpLibrary, " (OpenMP ", kOpenMpVersion, ")")
                                : "none (serial build)",
          .eigen_version =
              sentence(EIGEN_MAJOR_VERSION, ".", EIGEN_MINOR_VERSION, ".", EIGEN_PATCH_VERSION),
          .compiler = kCompiler,
          .default_threads = default_thread_count()};
}

}  // namespace gmmfast
