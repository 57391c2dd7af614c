#include "batch_rows.hpp"

namespace gmmfast::bindings {

BatchRows::BatchRows(const py::object& datasets, const py::object& weights)
    : size_(static_cast<Index>(py::len(datasets))) {
  const auto weights_of = [&](Index i) {
    return weights.is_none() ? weights : py::object(weights[py::int_(i)]);
  };
  if (py::isinstance<py::array>(datasets)) {
    first_ = to_rows(datasets[py::int_(0)].cast<py::array>(), weights_of(0));
    data_stride_ = datasets.cast<py::array>().strides(0);
    if (!weights.is_none())
      weight_stride_ = weights.cast<py::array>().strides(0) / Index{sizeof(double)};
    return;
  }
  Index n_rows = 0;
  for (Index i = 0; i < size_; ++i) {
    listed_.push_back(to_rows(datasets[py::int_(i)].cast<py::array>(), weights_of(i)));
    rows_before_.push_back(n_rows);
    n_rows += listed_.back().n_samples;
  }
}

Rows BatchRows::operator[](Index i) const {
  if (!listed_.empty()) return listed_[i];
  Rows rows = first_;
  rows.data = static_cast<const char*>(rows.data) + i * data_stride_;
  if (rows.weights != nullptr) rows.weights += i * weight_stride_;
  return rows;
}

Batch BatchRows::jobs(Index per_dataset) {
  return {size_ * per_dataset,
          [this, per_dataset](Index job) { return (*this)[job / per_dataset]; },
          [this](Index job, const std::string& message) {
            count_finished();
            const std::scoped_lock lock(mutex_);
            errors_[job] = message;
          }};
}

Execution BatchRows::execution(int n_threads, const py::object& progress) {
  Execution result = to_execution(n_threads);
  counting_ = !progress.is_none();
  if (!counting_) return result;
  result.poll = [this, &progress, check_signals = result.poll] {
    check_signals();
    const py::gil_scoped_acquire gil;
    progress(n_finished_.load(std::memory_order_relaxed));
  };
  return result;
}

py::dict BatchRows::errors() const {
  py::dict result;
  for (const auto& [job, message] : errors_) result[py::int_(job)] = message;
  return result;
}

Destination::Destination(py::array array)
    : data_(array.mutable_data()),
      size_(array.size()),
      row_size_(size_ / std::max<Index>(array.shape(0), 1)),
      item_bytes_(array.itemsize()) {
  if ((array.flags() & py::array::c_style) == 0) throw py::type_error("expected a C-ordered array");
}

}  // namespace gmmfast::bindings
