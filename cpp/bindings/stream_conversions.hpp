// What the bindings of all streamed fits share.
#pragma once

#include "conversions.hpp"
#include "gmmfast/streams.hpp"

namespace gmmfast::bindings {

inline py::array from_message(Message message) {
  const Shape shape = {std::ssize(message)};
  return to_array(std::move(message), shape);
}

/// ask(question) returns the merged answer. The arguments must outlive the stream.
inline Stream to_stream(const py::array& sample, const py::object& sample_weight,
                        double total_weight, const py::function& ask) {
  return {to_rows(sample, sample_weight), total_weight, [&ask](const Message& question) {
            const py::gil_scoped_acquire gil;
            const auto answer = ask(from_message(question)).cast<Doubles>();
            return Message(answer.data(), answer.data() + answer.size());
          }};
}

template <auto Answer>
py::array answer(const Doubles& question, const py::array& x, const py::object& sample_weight,
                 int n_threads) {
  const Rows rows = to_rows(x, sample_weight);
  return from_message(
      without_gil([&] { return Answer(to_span(question), rows, to_execution(n_threads)); }));
}

template <auto Merge>
py::array merge_answers(const Doubles& earlier, const Doubles& later) {
  return from_message(Merge(to_span(earlier), to_span(later)));
}

}  // namespace gmmfast::bindings
