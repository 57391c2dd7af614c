// All threading goes through here: no other file knows OpenMP.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>

#include "gmmfast/execution.hpp"
#include "gmmfast/rows.hpp"

namespace gmmfast {

int default_thread_count();

/// Lives as long as one public call, and tells its threads when to give up.
class Supervisor {
 public:
  explicit Supervisor(const Execution& execution) : execution_(&execution) {}

  [[nodiscard]] int n_threads();
  /// Throws if the call is to be abandoned.
  void checkpoint();
  void abandon(bool abandoned) { abandoned_.store(abandoned, std::memory_order_relaxed); }

 private:
  using Clock = std::chrono::steady_clock;

  const Execution* execution_;
  int n_threads_ = 0;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point last_poll_ = Clock::now();
  std::atomic<bool> abandoned_ = false;
};

/// The threads that a piece of work may use: all of the call's, or only the current one.
class Team {
 public:
  explicit Team(Supervisor& supervisor) : supervisor_(&supervisor) {}

  [[nodiscard]] int size() const { return alone_ ? 1 : supervisor_->n_threads(); }
  void checkpoint() const { supervisor_->checkpoint(); }

  [[nodiscard]] Team alone() const {
    Team team = *this;
    team.alone_ = true;
    return team;
  }

  /// This team, unless the work is too short to repay waking it.
  [[nodiscard]] Team for_work(double cycles) const {
    constexpr double kLeastParallelCycles = 40'000;
    return cycles < kLeastParallelCycles ? alone() : *this;
  }

  /// Runs task(0) ... task(n_tasks - 1) in any order. If tasks throw, the rest are abandoned and
  /// one of the exceptions comes out.
  template <class Task>
  void for_each(Index n_tasks, const Task& task) const {
    run(n_tasks, Queues::one, task);
  }

  /// for_each where neighbouring tasks read neighbouring memory. Each thread has its own stretch of
  /// them, the same in every call, and so finds its rows in its own cache. Then it helps the
  /// others.
  template <class Task>
  void for_each_by_stretch(Index n_tasks, const Task& task) const {
    run(n_tasks, Queues::one_for_each_thread, task);
  }

  /// for_each over cheap items, grouped so that handing them out costs next to nothing.
  template <class Task>
  void for_each(Index n_items, double cycles_each, const Task& task) const {
    constexpr double kGroupCycles = 10'000;
    const auto group = static_cast<Index>(kGroupCycles / (cycles_each + 1)) + 1;
    const Team team = for_work(cycles_each * static_cast<double>(n_items));
    team.for_each((n_items + group - 1) / group, [&](Index g) {
      for (Index i = g * group; i < std::min(n_items, (g + 1) * group); ++i) task(i);
    });
  }

 private:
  static constexpr Index kTasksPerCheckpoint = 2;

  enum class Queues : std::uint8_t { one, one_for_each_thread };

  template <class Task>
  void run(Index n_tasks, Queues queues, const Task& task) const {
    if (n_tasks > 1 && size() > 1) {
      run_in_parallel(n_tasks, queues == Queues::one ? 1 : std::min<Index>(size(), n_tasks),
                      std::cref(task));
      return;
    }
    for (Index i = 0; i < n_tasks; ++i) {
      task(i);
      if (i % kTasksPerCheckpoint == kTasksPerCheckpoint - 1) checkpoint();
    }
  }
  void run_in_parallel(Index n_tasks, Index n_queues, const std::function<void(Index)>& task) const;

  Supervisor* supervisor_;
  bool alone_ = false;
};

}  // namespace gmmfast
