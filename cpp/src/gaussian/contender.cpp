#include "gaussian/contender.hpp"

#include <algorithm>

#include "gaussian/floors.hpp"
#include "jobs.hpp"

namespace gmmfast {

Contender judge(const EmStep& step, Estimate estimate, double objective) {
  const Index n_degenerate =
      std::ranges::count(degenerate_components(step.problem(), estimate, step.team()), 1);
  return {std::move(estimate), objective, n_degenerate};
}

std::vector<Contender> run_contenders(const Problem& problem, Index n,
                                      const std::function<Estimate(Index, EmStep&)>& start,
                                      Index n_steps, double tolerance, const Team& team) {
  std::vector<Contender> contenders(n);
  const auto run = [&](Index i, const Team& job_team) {
    EmStep step(problem, job_team);
    try {
      Estimate estimate = start(i, step);
      if (estimate.mixture.weights.empty()) return;
      ConvergingEm em(step, std::move(estimate), {.tolerance = tolerance});
      em.run(n_steps);
      contenders[i] = judge(step, std::move(em.parameters()), em.objective());
      contenders[i].converged = em.converged();
      contenders[i].last_gain = em.last_gain();
    } catch (const SingularCovariance&) {
      contenders[i] = {};
    }
  };
  run_jobs(team, n, [&](Index) { return problem.cycles_per_pass(); }, run);
  return contenders;
}

}  // namespace gmmfast
