// The scheduler for independent fits: restarts, batches and model selection.
#pragma once

#include <functional>

#include "gmmfast/rows.hpp"
#include "team.hpp"

namespace gmmfast {

/// Calls run(job, team) for every job, keeping all threads busy whatever the jobs' sizes.
///
/// Small jobs get one thread each and are handed out dynamically. Jobs that would hold up the
/// rest, or multiply the memory in use, take turns with the whole team.
void run_jobs(const Team& team, Index n_jobs, const std::function<double(Index)>& cycles_per_pass,
              const std::function<void(Index, const Team&)>& run);

}  // namespace gmmfast
