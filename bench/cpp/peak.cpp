#include "peak.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include "kernels/simd.hpp"

namespace gmmfast::bench {
namespace {

/// Enough independent chains to fill every unit, and few enough to stay in registers.
constexpr int kChains = 12;
constexpr int kRounds = 10'000'000;

template <class T>
void multiply_and_add() {
  volatile T unknown = T{0.5};  // Keeps the compiler from working out the result, or dropping it.
  const Vec<T> factor = broadcast<T>(unknown);
  Vec<T> chains[kChains];
  GMMFAST_UNROLL
  for (auto& chain : chains) chain = broadcast<T>(unknown);
  for (int round = 0; round < kRounds; ++round) {
    GMMFAST_UNROLL
    for (auto& chain : chains) chain = mul_add(chain, factor, factor);
  }
  GMMFAST_UNROLL
  for (const auto& chain : chains) unknown = sum_lanes(chain);
}

}  // namespace

double measure_peak_flops(Precision precision, int n_threads) {
  return with_precision(precision, [&]<class T>(T) {
    double best = 0;
    for (int attempt = 0; attempt < 5; ++attempt) {
      const auto start = std::chrono::steady_clock::now();
      std::vector<std::thread> threads(n_threads);
      for (auto& thread : threads) thread = std::thread(multiply_and_add<T>);
      for (auto& thread : threads) thread.join();
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      best = std::max(best, 2.0 * kLanes<T> * kChains * kRounds * n_threads / time.count());
    }
    return best;
  });
}

}  // namespace gmmfast::bench
