#include "jobs.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace gmmfast {

void run_jobs(const Team& team, Index n_jobs, const std::function<double(Index)>& cycles_per_pass,
              const std::function<void(Index, const Team&)>& run) {
  const double n_threads = team.size();
  std::vector<float> job_cycles(n_jobs);
  constexpr double kCyclesToAsk = 100;
  team.for_each(n_jobs, kCyclesToAsk,
                [&](Index job) { job_cycles[job] = static_cast<float>(cycles_per_pass(job)); });
  const double total = std::accumulate(job_cycles.begin(), job_cycles.end(), 0.0);

  // Below the first limit a pass splits too poorly to share; above the second, nothing is lost.
  const double shared_above =
      std::clamp(total / (2 * n_threads), 50'000 * n_threads, 1'000'000 * n_threads);
  // Short jobs go out in runs, so that each thread reads and writes memory of its own. The longest
  // shares go first, so that the threads finish together.
  const double run_cycles = std::min(total / (64 * n_threads), 400'000.0);

  struct Share {
    Index first;
    Index end;
    double cycles;
  };
  std::vector<Share> shares;
  for (Index job = 0; job < n_jobs; ++job) {
    const double cycles = job_cycles[job];
    if (cycles > shared_above || n_jobs == 1) {
      run(job, team);
    } else if (!shares.empty() && shares.back().end == job &&
               shares.back().cycles + cycles <= run_cycles) {
      shares.back().end = job + 1;
      shares.back().cycles += cycles;
    } else {
      shares.push_back({job, job + 1, cycles});
    }
  }
  std::ranges::stable_sort(shares, std::greater(), &Share::cycles);
  team.for_each(std::ssize(shares), [&](Index i) {
    for (Index job = shares[i].first; job < shares[i].end; ++job) run(job, team.alone());
  });
}

}  // namespace gmmfast
