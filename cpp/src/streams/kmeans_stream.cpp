// Lloyd's algorithm on chunks. Nothing is kept for each row, so every question finds labels anew.
#include <algorithm>
#include <limits>

#include "em_loop.hpp"
#include "kmeans/cluster_tally.hpp"
#include "kmeans/fit.hpp"
#include "kmeans/nearest.hpp"
#include "kmeans/predict.hpp"
#include "streams/message.hpp"

namespace gmmfast {
namespace {

enum class Question : std::uint8_t { sums, farthest };

/// What an answer holds of a far row, before the row itself.
enum FarField : std::uint8_t { kDistance, kCluster, kRowWeight, kValues };

class StreamPartition final : public Partition {
 public:
  StreamPartition(const Stream& stream, const Dataset& sample)
      : stream_(&stream), sample_(&sample) {}

  bool reassign(std::span<const double> centres, ClusterSums& sums) override {
    centres_.assign(centres.begin(), centres.end());
    // About the same anchors, the same assignment gives the same bits.
    const std::vector<double> before(sums.records().begin(), sums.records().end());
    recount({}, sums);
    return !std::ranges::equal(before, sums.records());
  }

  /// Counting all clusters afresh costs no more than counting some.
  void recount(const std::vector<char>& /*marked*/, ClusterSums& sums) const override {
    const Index d = sample_->n_features;
    const MessageView anchors(sums.anchor(0), sums.n_clusters() * d);
    const Message answer =
        stream_->ask(compose(Question::sums, d, centres_, anchors, sample_->weight_unit));
    MessageReader reader(answer);
    require_well_formed(reader.whole<Question>() == Question::sums);
    const MessageView records = reader.array();
    require_well_formed(records.size() == sums.records().size());
    std::ranges::copy(records, sums.records().begin());
  }

  [[nodiscard]] std::vector<FarRow> farthest(std::span<const double> centres,
                                             Index count) const override {
    const Index d = sample_->n_features;
    const Message answer = stream_->ask(compose(Question::farthest, d, centres, count));
    MessageReader reader(answer);
    require_well_formed(reader.whole<Question>() == Question::farthest);
    const MessageView entries = reader.array();
    std::vector<FarRow> found;
    far_values_.clear();
    far_weights_.clear();
    for (Index i = 0; i < std::ssize(entries) / (kValues + d); ++i) {
      const double* entry = &entries[i * (kValues + d)];
      found.push_back({entry[kDistance], i, static_cast<Index>(entry[kCluster])});
      far_weights_.push_back(entry[kRowWeight]);
      far_values_.insert(far_values_.end(), entry + kValues, entry + kValues + d);
    }
    return found;
  }

  [[nodiscard]] const Dataset& rows() const override { return *sample_; }

  [[nodiscard]] Rows far_rows() const override {
    Rows far = Rows::contiguous(far_values_.data(), std::ssize(far_weights_), sample_->n_features);
    far.weights = far_weights_.data();
    return far;
  }

 private:
  const Stream* stream_;
  const Dataset* sample_;
  std::vector<double> centres_;
  mutable std::vector<double> far_values_;
  mutable std::vector<double> far_weights_;
};

Message answer_sums(MessageReader& reader, MessageView centres, Dataset rows, const Team& team) {
  ClusterSums sums(reader.copy(), rows.n_features);
  require_well_formed(sums.n_clusters() * rows.n_features == std::ssize(centres));
  rows.weight_unit = reader.number();
  const NearestCentres nearest(centres, rows, team);
  blocks_for_sums(rows, sums.n_clusters())
      .sum(team, sums.records(), [&](RowRange block, double* records) {
        ClusterTally tally(rows, sums);
        block.in_pieces(NearestCentres::kBatch, [&](RowRange batch) {
          Label labels[NearestCentres::kBatch];
          nearest.find({batch.first, batch.count}, labels, nullptr);
          tally.add(batch, labels);
        });
        tally.write(records);
      });
  return compose(Question::sums, sums.records());
}

Message answer_farthest(Index count, MessageView centres, const Dataset& rows, const Team& team) {
  Buffer<Label> buffer;
  Label* labels = buffer.reserve(rows.n_samples);
  nearest_centres(centres, rows, labels, team);
  std::vector<double> entries;
  for (const FarRow& far : farthest_rows(rows, labels, centres, count, team)) {
    entries.insert(entries.end(),
                   {far.squared_distance, static_cast<double>(far.cluster), rows.weight(far.row)});
    for (Index j = 0; j < rows.n_features; ++j) entries.push_back(rows.at(far.row, j));
  }
  return compose(Question::farthest, entries, count, kValues + rows.n_features);
}

/// The earlier row wins a tie.
Message merge_farthest(MessageView earlier, MessageView later, Index count, Index size) {
  require_well_formed(size > 0 && earlier.size() % size == 0 && later.size() % size == 0);
  std::vector<double> entries;
  for (Index i = 0; i < count && !(earlier.empty() && later.empty()); ++i) {
    const bool keeps_earlier =
        later.empty() || (!earlier.empty() && earlier[kDistance] >= later[kDistance]);
    MessageView& from = keeps_earlier ? earlier : later;
    entries.insert(entries.end(), from.begin(), from.begin() + size);
    from = from.subspan(size);
  }
  return compose(Question::farthest, entries, count, size);
}

}  // namespace

KMeansFit fit_kmeans(const Stream& stream, const KMeansOptions& options, const Execution& execution,
                     const Observer<std::vector<double>>& observer) {
  Supervisor supervisor(execution);
  const Dataset sample(stream.sample);
  require_valid(sample, options);
  sample.require_no_underflow();
  const auto run = [&](Index start, const Team& team) {
    return run_lloyd(StreamPartition(stream, sample),
                     starting_centres(sample, /*sorted=*/false, options, start, team),
                     sample.precision, options, team, observer);
  };
  // An infinite cost keeps the starts on this thread.
  return in_order(best_of_starts(options.n_init, std::numeric_limits<double>::infinity(),
                                 static_cast<bool>(observer), Team(supervisor), run, is_tighter),
                  options.order);
}

Message answer_kmeans(MessageView question, const Rows& chunk, const Execution& execution) {
  Supervisor supervisor(execution);
  const Team team(supervisor);
  const Dataset rows(chunk);
  MessageReader reader(question);
  const auto kind = reader.whole<Question>();
  rows.require_features(reader.whole());
  const MessageView centres = reader.array();
  require_well_formed(!centres.empty());
  return kind == Question::sums ? answer_sums(reader, centres, rows, team)
                                : answer_farthest(reader.whole(), centres, rows, team);
}

Message merge_kmeans_answers(MessageView earlier, MessageView later) {
  MessageReader first(earlier);
  MessageReader second(later);
  const auto kind = first.whole<Question>();
  require_well_formed(second.whole<Question>() == kind);
  std::vector<double> values = first.copy();
  const MessageView more = second.array();
  if (kind == Question::farthest) {
    const Index count = first.whole();
    return merge_farthest(values, more, count, first.whole());
  }
  require_well_formed(values.size() == more.size());
  std::ranges::transform(values, more, values.begin(), std::plus());
  return compose(kind, values);
}

}  // namespace gmmfast
