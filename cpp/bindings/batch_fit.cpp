// Fitting a batch into stacked arrays that Python has made and filled with its marks for failure.
#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>

#include "batch_rows.hpp"
#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

using Seeds = py::array_t<std::uint64_t, py::array::c_style>;

/// Every fit's objectives, one run after another in whatever order the fits end.
class Histories {
 public:
  explicit Histories(Index size) : extents_(Shape{size, 2}), extent_(extents_.mutable_data()) {
    std::fill_n(extent_, 2 * size, 0);
  }

  /// Guards whatever belongs to dataset i.
  [[nodiscard]] std::scoped_lock<std::mutex> lock(Index i) {
    return std::scoped_lock(shelf_of(i).mutex);
  }

  /// Call it under lock(i).
  void set(Index i, const Trace& trace) {
    std::deque<double>& values = shelf_of(i).values;
    extent_[2 * i] = std::ssize(values);
    extent_[2 * i + 1] = std::ssize(trace.objectives);
    values.insert(values.end(), trace.objectives.begin(), trace.objectives.end());
  }

  void move_to(py::dict& result) {
    Index size = 0;
    for (Shelf& shelf : shelves_)
      shelf.start = std::exchange(size, size + std::ssize(shelf.values));
    for (Index i = 0; i < extents_.shape(0); ++i) extent_[2 * i] += shelf_of(i).start;
    Doubles values(size);
    double* out = values.mutable_data();
    for (Shelf& shelf : shelves_) {
      out = std::ranges::copy(shelf.values, out).out;
      shelf.values.clear();
    }
    result["objectives"] = values;
    result["extents"] = extents_;
  }

 private:
  /// A thread fits a run of neighbours, so it mostly has a shelf to itself.
  struct alignas(64) Shelf {
    std::mutex mutex;
    std::deque<double> values;
    Index start = 0;
  };
  static constexpr Index kShelves = 61;
  static constexpr Index kNeighbours = 64;

  Shelf& shelf_of(Index i) { return shelves_[i / kNeighbours % kShelves]; }

  std::array<Shelf, kShelves> shelves_;
  py::array_t<Index> extents_;  ///< (size, 2) where each fit's objectives start, and how many.
  Index* extent_;
};

/// Chooses among each dataset's candidates as their fits come in.
class Selector {
 public:
  Selector(const py::dict& selection, Index size, Index n_candidates)
      : criterion_(to_criterion(selection["criterion"])),
        allow_degenerate_(selection["allow_degenerate"].cast<bool>()),
        n_parameters_(optional_span(selection, "n_parameters")),
        summaries_(selection["summaries"].cast<py::array>()),
        states_(selection["states"].cast<py::array>()),
        winners_(selection["winners"].cast<py::array>()),
        n_candidates_(n_candidates),
        best_(size, {2, 0, 0, 0}) {}

  /// Returns whether this is the best so far. One dataset must not get two offers at once.
  bool offer(Index job, const GaussianMixtureFit& fit, const Score& score) {
    const auto candidate = static_cast<int>(job % n_candidates_);
    const double n_parameters = n_parameters_[candidate];
    const auto summary = score_summary(score, n_parameters);
    const std::array<int, 2> state = {static_cast<int>(fit.trace.ending == Ending::converged),
                                      static_cast<int>(std::ranges::count(fit.degenerate, 1) > 0)};
    summaries_.write(job * std::ssize(summary), summary.data(), std::ssize(summary));
    states_.write(job * std::ssize(state), state.data(), std::ssize(state));
    // Among collapsed fits the criterion means nothing, so the simplest stands in.
    const bool barred = state[1] != 0 && !allow_degenerate_;
    const Rank rank{static_cast<int>(barred),
                    barred ? 0 : information_criterion(criterion_, score, n_parameters),
                    n_parameters, candidate};
    if (rank >= best_[job / n_candidates_]) return false;
    best_[job / n_candidates_] = rank;
    winners_.write(job / n_candidates_, &candidate, 1);
    return true;
  }

 private:
  using Rank = std::tuple<int, double, double, int>;

  Criterion criterion_;
  bool allow_degenerate_;
  std::span<const double> n_parameters_;
  Destination summaries_;
  Destination states_;
  Destination winners_;
  Index n_candidates_;
  std::vector<Rank> best_;
};

void write_converged(const Destination& destination, Index i, const Trace& trace) {
  const int converged = static_cast<int>(trace.ending == Ending::converged);
  destination.write(i, &converged, 1);
}

/// With a `selection`, each dataset's winner among the candidates goes to the start of its rows.
py::dict fit_mixtures(const py::object& datasets, const py::object& weights,
                      const py::list& settings, const Seeds& seeds, const py::dict& outputs,
                      const py::object& selection, const py::object& progress, int n_threads) {
  BatchRows rows(datasets, weights);
  std::vector<GaussianMixtureOptions> candidates;
  for (const py::handle candidate : settings)
    candidates.push_back(to_mixture_options(candidate.cast<py::dict>()));
  const Index n_candidates = std::ssize(candidates);
  const Index d = rows[0].n_features;
  const std::uint64_t* seed = seeds.data();
  const auto options_for = [&](Index job) {
    const Index i = job / n_candidates;
    GaussianMixtureOptions options = candidates[job % n_candidates];
    const MixtureShape shape{options.covariance_type, options.n_components, d};
    options.seed = seed[i];
    options.weights_init = part_for(options.weights_init, shape.n_components, i);
    options.means_init = part_for(options.means_init, shape.n_components * d, i);
    options.precisions_cholesky_init = part_for(options.precisions_cholesky_init,
                                                shape.n_covariances() * shape.covariance_size(), i);
    return options;
  };

  std::vector<std::pair<std::size_t, Destination>> wanted;
  const GaussianMixtureFit blank;
  const auto names = values_of(blank);
  for (std::size_t field = 0; field < names.size(); ++field) {
    if (outputs.contains(names[field].name))
      wanted.emplace_back(field, outputs[names[field].name].cast<py::array>());
  }
  const Destination degenerate(outputs["degenerate"].cast<py::array>());
  const Destination converged(outputs["converged"].cast<py::array>());
  Histories histories(rows.size());
  std::optional<Selector> selector;
  if (!selection.is_none()) selector.emplace(selection.cast<py::dict>(), rows.size(), n_candidates);
  const auto keep = [&](Index job, const GaussianMixtureFit& fit, const Score& score) {
    const Index i = job / n_candidates;
    rows.count_finished();
    const auto lock = histories.lock(i);
    if (selector && !selector->offer(job, fit, score)) return;
    histories.set(i, fit.trace);

    const auto values = values_of(fit);
    for (const auto& [field, destination] : wanted) destination.write_row(i, values[field].values);
    degenerate.write_row(i, std::span(fit.degenerate));
    write_converged(converged, i, fit.trace);
  };
  const Execution execution = rows.execution(n_threads, progress);
  without_gil([&] {
    fit_gaussian_mixtures(rows.jobs(n_candidates), options_for, selector.has_value(), keep,
                          execution);
  });

  py::dict result(py::arg("errors") = rows.errors());
  histories.move_to(result);
  return result;
}

py::dict fit_clusterings(const py::object& datasets, const py::object& weights,
                         const py::dict& settings, const Seeds& seeds, const py::dict& outputs,
                         const py::object& progress, int n_threads) {
  BatchRows rows(datasets, weights);
  const KMeansOptions shared = to_kmeans_options(settings);
  const Index start_size = shared.n_init * shared.n_clusters * rows[0].n_features;
  const std::uint64_t* seed = seeds.data();
  const auto options_for = [&](Index i) {
    KMeansOptions options = shared;
    options.seed = seed[i];
    options.centres_init = part_for(shared.centres_init, start_size, i);
    return options;
  };
  const auto output = [&](const char* name) {
    return Destination(outputs[name].cast<py::array>());
  };
  const Destination centres = output("centres");
  const Destination totals = output("weights");
  const Destination inertia = output("inertia");
  const Destination labels = output("labels");
  const Destination converged = output("converged");
  Histories histories(rows.size());
  const auto keep = [&](Index i, const KMeansFit& fit, const Label* found) {
    centres.write_row(i, std::span(fit.centres));
    totals.write_row(i, std::span(fit.weights));
    inertia.write(i, &fit.inertia, 1);
    labels.write(rows.rows_before(i), found, rows[i].n_samples);
    write_converged(converged, i, fit.trace);
    rows.count_finished();
    const auto lock = histories.lock(i);
    histories.set(i, fit.trace);
  };
  const Execution execution = rows.execution(n_threads, progress);
  without_gil([&] { fit_kmeans_batch(rows.jobs(), options_for, keep, execution); });

  py::dict result(py::arg("errors") = rows.errors());
  histories.move_to(result);
  return result;
}

}  // namespace

void register_batch_fit(py::module_& module) {
  module.def("fit_mixture_batch", fit_mixtures);
  module.def("fit_kmeans_batch", fit_clusterings);
}

}  // namespace gmmfast::bindings
