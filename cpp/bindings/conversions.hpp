// Between Python's objects and the core's views. The Python package has already checked dtypes
// and shapes; what is checked here is only what would otherwise be a crash.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gmmfast/execution.hpp"
#include "gmmfast/iteration.hpp"
#include "gmmfast/stored_rows.hpp"

namespace gmmfast::bindings {

namespace py = pybind11;

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Shape = std::vector<py::ssize_t>;

/// `weights` is None or a C-ordered float64 array. Both arrays must outlive the view.
Rows to_rows(const py::array& x, const py::object& weights = py::none());

/// Like `to_rows`, but `x` may hold integers.
StoredRows to_stored_rows(const py::array& x, const py::object& weights = py::none());

inline py::dtype float_dtype(const Rows& rows) {
  return rows.precision == Precision::float32 ? py::dtype::of<float>() : py::dtype::of<double>();
}

/// A contiguous copy of `x`, with integers as float64.
py::array compacted(const py::array& x, int n_threads);

/// Polls for Python's signals, so that Ctrl-C interrupts the call.
Execution to_execution(int n_threads);

inline std::span<const double> to_span(const Doubles& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// A view of a C-ordered float64 array; empty for None.
std::span<const double> borrowed_doubles(const py::object& value);

/// A view of options[key], which is None or a C-ordered float64 array that `options` keeps alive.
std::span<const double> optional_span(const py::dict& options, const char* key);

/// options[key], which is None or a T.
template <class T>
std::optional<T> optional_value(const py::dict& options, const char* key) {
  const py::object value = options[key];
  return value.is_none() ? std::optional<T>() : value.cast<T>();
}

/// Hands the vector's memory to a new array.
py::array to_array(std::vector<double> values, const Shape& shape);

/// The enumerator at the position that `name` has in `names`.
template <class Enum>
Enum to_enum(const py::handle& name, std::initializer_list<std::string_view> names) {
  const auto text = py::str(name).cast<std::string>();
  int position = 0;
  for (const std::string_view candidate : names) {
    if (candidate == text) return static_cast<Enum>(position);
    ++position;
  }
  throw py::value_error("unknown option '" + text + "'");
}

ComponentOrder to_order(const py::handle& name);

/// Adds "objectives" and "ending" to `result`.
void add_trace(Trace trace, py::dict& result);

/// Wraps observer(iteration, objective, get_parameters), where get_parameters() converts the
/// parameters and is valid only during the call. An observer of None gives an empty one.
template <class Parameters, class Convert>
Observer<Parameters> to_observer(const py::object& observer, Convert convert) {
  if (observer.is_none()) return {};
  return [&observer, convert](Index iteration, double objective, const Parameters& parameters) {
    const py::gil_scoped_acquire gil;
    const py::cpp_function get_parameters([&] { return convert(parameters); });
    return observer(iteration, objective, get_parameters).template cast<bool>();
  };
}

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

}  // namespace gmmfast::bindings
