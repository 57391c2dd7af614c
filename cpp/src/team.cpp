#include "team.hpp"

#include <algorithm>
#include <exception>
#include <vector>

#include "kernels/buffer.hpp"
#include "machine.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif
#if defined(_OPENMP) && defined(__GNUC__) && !defined(__clang__) && !defined(_WIN32)
#include <pthread.h>
#define GMMFAST_LIBGOMP_FORKS
#endif

namespace gmmfast {
namespace {

/// Unwinds the other threads once one has failed. It never reaches the caller.
struct Abandoned : std::exception {};

/// Tasks still to be taken.
struct alignas(kCacheLine) Queue {
  std::atomic<Index> next;
  Index end;
};

int thread_number() {
#ifdef _OPENMP
  return omp_get_thread_num();
#else
  return 0;
#endif
}

// libgomp's workers do not survive a fork, and the child would wait for them for ever. Dismiss
// them beforehand; both processes start new ones when they next need them.
void make_forks_safe() {
#ifdef GMMFAST_LIBGOMP_FORKS
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
#endif
}

}  // namespace

int default_thread_count() {
#ifdef _OPENMP
  // The first two are read on every call, so that threadpoolctl and a new affinity mask work.
  return std::min({omp_get_max_threads(), omp_get_num_procs(), cpu_quota()});
#else
  return 1;
#endif
}

int Supervisor::n_threads() {
  if (n_threads_ == 0) {
    n_threads_ = execution_->n_threads > 0 ? execution_->n_threads : default_thread_count();
  }
  return n_threads_;
}

void Supervisor::checkpoint() {
  if (abandoned_.load(std::memory_order_relaxed)) throw Abandoned();
  if (!execution_->poll || std::this_thread::get_id() != caller_) return;
  constexpr std::chrono::milliseconds kPollInterval(100);
  if (Clock::now() - last_poll_ < kPollInterval) return;
  execution_->poll();
  last_poll_ = Clock::now();
}

void Team::run_in_parallel(Index n_tasks, Index n_queues,
                           const std::function<void(Index)>& task) const {
  make_forks_safe();
  std::vector<Queue> queues(n_queues);
  for (Index q = 0; q < n_queues; ++q) {
    queues[q].next = n_tasks * q / n_queues;
    queues[q].end = n_tasks * (q + 1) / n_queues;
  }
  std::atomic<int> n_working = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto keep_first_failure = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
      supervisor_->abandon(true);
    }
  };
  const auto caller = std::this_thread::get_id();

  // Always the whole team: libgomp ends and restarts threads whenever the size changes.
#pragma omp parallel num_threads(size())
  {
    ++n_working;
    keep_first_failure([&] {
      for (Index turn = 0; turn < n_queues; ++turn) {
        Queue& queue = queues[(thread_number() + turn) % n_queues];
        while (queue.next.load(std::memory_order_relaxed) < queue.end) {
          const Index i = queue.next++;
          checkpoint();
          if (i < queue.end) task(i);
        }
      }
    });
    --n_working;
    // Only the caller can poll, so it must not fall asleep in the barrier while others work.
    if (std::this_thread::get_id() == caller) {
      keep_first_failure([&] {
        while (n_working > 0) {
          checkpoint();
          std::this_thread::yield();
        }
      });
    }
  }
  if (failure) {
    supervisor_->abandon(false);
    std::rethrow_exception(failure);
  }
}

}  // namespace gmmfast
