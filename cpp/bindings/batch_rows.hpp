#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "conversions.hpp"
#include "gmmfast/batch.hpp"

namespace gmmfast::bindings {

/// A batch's datasets, and what its jobs report. Only `jobs`, `execution` and `errors` touch
/// Python.
class BatchRows {
 public:
  /// `datasets` is a (B, N, D) array with `weights` (B, N), or a list of 2-D arrays with a list of
  /// weights. Any weights may be None. All must outlive this object.
  BatchRows(const py::object& datasets, const py::object& weights);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Rows operator[](Index i) const;
  /// The rows in all datasets before this one.
  [[nodiscard]] Index rows_before(Index i) const {
    return listed_.empty() ? i * first_.n_samples : rows_before_[i];
  }

  /// This many jobs for each dataset in turn.
  Batch jobs(Index per_dataset = 1);
  void count_finished() {
    if (counting_) n_finished_.fetch_add(1, std::memory_order_relaxed);
  }
  /// Also calls progress(number of jobs finished) now and then, unless it is None.
  [[nodiscard]] Execution execution(int n_threads, const py::object& progress);
  /// From job to message.
  [[nodiscard]] py::dict errors() const;

 private:
  Index size_ = 0;
  Rows first_;
  Index data_stride_ = 0;  ///< In bytes.
  Index weight_stride_ = 0;
  std::vector<Rows> listed_;
  std::vector<Index> rows_before_;

  bool counting_ = false;  ///< Threads fight over the count, so it is kept only if wanted.
  std::atomic<Index> n_finished_ = 0;
  std::mutex mutex_;
  std::map<Index, std::string> errors_;
};

/// A C-ordered array of floats or signed integers, for threads to write to without the GIL.
class Destination {
 public:
  explicit Destination(py::array array);

  template <class T>
  void write(Index first, const T* values, Index count) const {
    if (first + count > size_) throw std::out_of_range("a batch's output array is too small");
    const auto as = [&]<class Out>(Out) {
      std::copy_n(values, count, static_cast<Out*>(data_) + first);
    };
    if constexpr (std::is_floating_point_v<T>) {
      item_bytes_ == sizeof(float) ? as(float{}) : as(double{});
    } else {
      item_bytes_ == 1   ? as(std::int8_t{})
      : item_bytes_ == 2 ? as(std::int16_t{})
                         : as(std::int32_t{});
    }
  }

  /// Writes the start of row i of the array, seen as one row for each dataset.
  template <class T>
  void write_row(Index i, std::span<const T> values) const {
    write(i * row_size_, values.data(), std::ssize(values));
  }

 private:
  void* data_;
  Index size_;
  Index row_size_;
  Index item_bytes_;
};

/// Dataset i's part of values that are `size` for all, or `size` for each.
inline std::span<const double> part_for(std::span<const double> values, Index size, Index i) {
  return std::ssize(values) > size ? values.subspan(i * size, size) : values;
}

}  // namespace gmmfast::bindings
