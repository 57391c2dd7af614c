#include "machine.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <new>
#include <stdexcept>

#include "errors.hpp"

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

namespace gmmfast {
namespace {

class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& message) : message_(message) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // Unlike a string, it copies without throwing.
};

int read_cpu_quota() {
  // No limit reads as "max" (cgroup v2) or -1 (v1); both leave the quota at or below zero.
  double quota = 0;
  double period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::numeric_limits<int>::max();
  return static_cast<int>(std::ceil(quota / period));
}

double physical_memory() {
#ifdef _SC_PHYS_PAGES
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
#else
  return std::numeric_limits<double>::infinity();  // Windows does not overcommit.
#endif
}

}  // namespace

int cpu_quota() {
  static const int quota = read_cpu_quota();
  return quota;
}

void require_memory(double bytes, std::string_view purpose) {
  static const double available = physical_memory();
  if (bytes <= available) return;
  constexpr double kGigabyte = 1e9;
  throw OutOfMemory(sentence(purpose, " would need about ", std::ceil(bytes / kGigabyte),
                             " GB of memory, and this machine has ",
                             std::floor(available / kGigabyte), " GB."));
}

}  // namespace gmmfast
