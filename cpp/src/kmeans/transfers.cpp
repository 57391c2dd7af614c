#include "kmeans/transfers.hpp"

namespace gmmfast {

// Each cluster belongs to one task and takes its rows in order, so the number of tasks changes no
// bit.
void Transfers::apply(std::span<const Transfers> blocks, const Label* labels, ClusterSums& sums,
                      const Team& whole_team) {
  Index n_listed = 0;
  for (const Transfers& block : blocks) n_listed += std::ssize(block.listed_);
  const Team team = whole_team.for_work(static_cast<double>(n_listed * sums.record_size()));
  const Index n_tasks = team.size();
  team.for_each(n_tasks, [&](Index task) {
    const Index first = sums.n_clusters() * task / n_tasks;
    const Index end = sums.n_clusters() * (task + 1) / n_tasks;
    for (const Transfers& block : blocks) {
      const Dataset& rows = *block.rows_;
      for (const auto [offset, from] : block.listed_) {
        const Index row = block.first_row_ + offset;
        const double weight = rows.weight(row) * block.per_weight_unit_;
        for (const auto& [k, sign] : {std::pair(from, -1), std::pair(labels[row], 1)}) {
          if (k >= first && k < end)
            sums.transfer_row(rows, row, weight, k, sign, sums.records().data());
        }
      }
      team.checkpoint();
    }
  });
}

}  // namespace gmmfast
