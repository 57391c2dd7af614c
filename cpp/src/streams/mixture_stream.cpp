// The mixture's pass, sent to the chunks as a question and returned as their statistics.
#include "gaussian/fit.hpp"
#include "missing/incomplete_source.hpp"
#include "streams/message.hpp"

namespace gmmfast {
namespace {

Message from_statistics(const Statistics& statistics) {
  return compose(statistics.n_components, statistics.n_features, statistics.counts,
                 statistics.means, statistics.scatter, statistics.log_likelihood);
}

Statistics to_statistics(MessageView answer) {
  MessageReader reader(answer);
  Statistics result{reader.whole(), reader.whole(), reader.copy(),
                    reader.copy(),  reader.copy(),  reader.number()};
  require_well_formed(result.n_components > 0 && std::ssize(result.counts) == result.n_components &&
                      std::ssize(result.means) == result.n_components * result.n_features);
  return result;
}

/// A mixture without parameters stands for AllRows.
Message from_request(const MomentRequest& request, Index n_features, bool complete) {
  MixtureView mixture{{.n_features = n_features}};
  if (!std::holds_alternative<AllRows>(request.assignment))
    mixture = std::get<MixtureView>(request.assignment);
  return compose(complete, mixture.covariance_type, mixture.n_components, mixture.n_features,
                 mixture.weights, mixture.means, mixture.precisions_cholesky, mixture.log_weights,
                 request.anchors, request.moment, request.precision, request.careful);
}

MomentRequest to_request(MessageReader& reader, const Dataset& chunk) {
  const MixtureShape shape{reader.whole<CovarianceType>(), reader.whole(), reader.whole()};
  const MixtureView mixture{shape, reader.array(), reader.array(), reader.array(), reader.array()};
  const MomentRequest request{mixture.means.empty() ? Assignment(AllRows{}) : Assignment(mixture),
                              reader.array(), reader.whole<Moment>(), reader.whole<Precision>(),
                              reader.whole<bool>()};
  require_well_formed(std::ssize(request.anchors) == shape.n_components * shape.n_features);
  chunk.require_features(shape.n_features);
  if (chunk.precision > request.precision) reject("X is float64, but the fit began in float32.");
  return request;
}

class StreamSource final : public Source {
 public:
  StreamSource(const Stream& stream, const Source& sample) : stream_(&stream), sample_(&sample) {}

  [[nodiscard]] Statistics pass(const MomentRequest& request, const Team& team) const override {
    // Without an E-step, only the sample has values for its gaps.
    if (!is_complete() && !std::holds_alternative<MixtureView>(request.assignment))
      return sample_->pass(request, team);
    return to_statistics(
        stream_->ask(from_request(request, sample_rows().n_features, is_complete())));
  }
  [[nodiscard]] const Dataset& sample_rows() const override { return sample_->sample_rows(); }
  [[nodiscard]] const Dataset& observed_rows() const override { return sample_->observed_rows(); }
  [[nodiscard]] bool is_complete() const override { return !stream_->has_missing_values; }
  [[nodiscard]] bool is_in_memory() const override { return false; }
  [[nodiscard]] double total_weight() const override { return stream_->total_weight; }

 private:
  const Stream* stream_;
  const Source* sample_;
};

}  // namespace

GaussianMixtureFit fit_gaussian_mixture(const Stream& stream, const GaussianMixtureOptions& options,
                                        const Execution& execution,
                                        const Observer<Mixture>& observer) {
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const auto fit_with = [&](const Source& sample) {
    return fit_gaussian_mixture(StreamSource(stream, sample), options, team, observer);
  };
  Dataset sample(stream.sample);
  sample.missing = options.missing;
  if (!stream.has_missing_values) return fit_with(MemorySource(sample));
  if (options.missing != Missing::marginalize) reject("This fit cannot take missing values.");
  return fit_with(IncompleteSource(sample, options, team));
}

Message answer_mixture(MessageView question, const Rows& chunk, const Execution& execution) {
  Supervisor supervisor(execution);
  const Team team(supervisor);
  Dataset rows(chunk);
  MessageReader reader(question);
  const bool complete = reader.whole<bool>();
  const MomentRequest request = to_request(reader, rows);
  if (complete) return from_statistics(moment_pass(rows, request, team));
  require_well_formed(std::holds_alternative<MixtureView>(request.assignment));
  rows.missing = Missing::marginalize;
  return from_statistics(expected_pass(rows, request, team));
}

Message merge_mixture_answers(MessageView earlier, MessageView later) {
  Statistics merged = to_statistics(earlier);
  merged.merge(to_statistics(later));
  return from_statistics(merged);
}

}  // namespace gmmfast
