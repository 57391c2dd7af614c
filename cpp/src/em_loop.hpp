// The one iteration loop, and the one restart loop, that every model runs on.
#pragma once

#include <concepts>
#include <mutex>
#include <optional>
#include <utility>

#include "gmmfast/iteration.hpp"
#include "jobs.hpp"
#include "team.hpp"

namespace gmmfast {

template <class Model>
concept IterativeModel = requires(Model model) {
  /// One pass and one update. Returns the objective that the pass measured.
  { model.step() } -> std::same_as<double>;
  { model.converged() } -> std::same_as<bool>;
  model.parameters();
};

/// A model may also offer `restarted()`: its last step began a new run, whose objectives do not
/// continue the earlier ones.
template <IterativeModel Model, class Parameters>
Trace iterate(Model& model, Index max_iter, const Team& team,
              const Observer<Parameters>& observer) {
  Trace trace;
  for (Index iteration = 1; iteration <= max_iter; ++iteration) {
    const double objective = model.step();
    if constexpr (requires { model.restarted(); }) {
      if (model.restarted()) trace.objectives.clear();
    }
    trace.objectives.push_back(objective);
    if (model.converged()) trace.ending = Ending::converged;
    if (observer && observer(std::ssize(trace.objectives), objective, model.parameters())) {
      trace.ending = Ending::stopped_by_observer;
    }
    if (trace.ending != Ending::out_of_iterations) break;
    team.checkpoint();
  }
  return trace;
}

/// Returns the best of run(0, team) ... run(n_starts - 1, team); the earliest wins a tie.
/// Observed runs go one after another on the calling thread.
template <class Run, class Better>
auto best_of_starts(Index n_starts, double cycles_per_pass, bool observed, const Team& team,
                    const Run& run, const Better& better) {
  using Fit = decltype(run(0, team));
  if (n_starts == 1) return run(0, team);
  std::optional<Fit> best;
  Index best_start = 0;
  std::mutex mutex;
  const auto consider = [&](Index start, Fit fit) {
    const std::scoped_lock lock(mutex);
    if (!best || better(fit, *best) || (start < best_start && !better(*best, fit))) {
      best = std::move(fit);
      best_start = start;
    }
  };
  if (observed) {
    for (Index start = 0; start < n_starts; ++start) {
      Fit fit = run(start, team);
      const bool stopped = fit.trace.ending == Ending::stopped_by_observer;
      consider(start, std::move(fit));
      if (stopped) break;
    }
  } else {
    run_jobs(
        team, n_starts, [&](Index) { return cycles_per_pass; },
        [&](Index start, const Team& job_team) { consider(start, run(start, job_team)); });
  }
  return std::move(*best);  // NOLINT(bugprone-unchecked-optional-access): one start has run.
}

}  // namespace gmmfast
