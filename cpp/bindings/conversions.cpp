#include "conversions.hpp"

#include <array>
#include <memory>

namespace gmmfast::bindings {
namespace {

Rows layout_of(const py::array& x, const py::object& weights) {
  if (x.ndim() != 2 || x.itemsize() == 0) throw py::type_error("expected a 2-D array of numbers");
  const auto weight_values = borrowed_doubles(weights);
  if (!weights.is_none() && std::ssize(weight_values) != x.shape(0)) {
    throw py::value_error("expected one weight for each row");
  }
  return {.data = x.data(),
          .n_samples = x.shape(0),
          .n_features = x.shape(1),
          .row_stride = x.strides(0) / x.itemsize(),
          .column_stride = x.shape(1) == 1 ? 1 : x.strides(1) / x.itemsize(),
          .weights = weight_values.data()};
}

template <std::size_t Alternative = 0>
IntegerData integers_of(const py::array& x) {
  if constexpr (Alternative == std::variant_size_v<IntegerData>) {
    throw py::type_error("expected an array of floats or integers");
  } else {
    using Pointer = std::variant_alternative_t<Alternative, IntegerData>;
    using Integer = std::remove_const_t<std::remove_pointer_t<Pointer>>;
    if (py::isinstance<py::array_t<Integer>>(x)) return static_cast<Pointer>(x.data());
    return integers_of<Alternative + 1>(x);
  }
}

}  // namespace

std::span<const double> borrowed_doubles(const py::object& value) {
  if (value.is_none()) return {};
  if (!Doubles::check_(value)) throw py::type_error("expected a C-ordered float64 array");
  return to_span(py::reinterpret_borrow<Doubles>(value));
}

Rows to_rows(const py::array& x, const py::object& weights) {
  const bool single = py::isinstance<py::array_t<float>>(x);
  if (!single && !py::isinstance<py::array_t<double>>(x)) {
    throw py::type_error("expected a float32 or float64 array");
  }
  Rows rows = layout_of(x, weights);
  rows.precision = single ? Precision::float32 : Precision::float64;
  return rows;
}

StoredRows to_stored_rows(const py::array& x, const py::object& weights) {
  if (x.dtype().kind() == 'f') return to_rows(x, weights);
  return {layout_of(x, weights), integers_of(x)};
}

py::array compacted(const py::array& x, int n_threads) {
  const StoredRows rows = to_stored_rows(x);
  const Index size = rows.view.value_bytes();
  const Shape strides =
      rows.is_column_major() ? Shape{size, size * x.shape(0)} : Shape{size * x.shape(1), size};
  py::array result(float_dtype(rows.view), Shape{x.shape(0), x.shape(1)}, strides);
  void* destination = result.mutable_data();
  without_gil([&] { compact(rows, destination, to_execution(n_threads)); });
  return result;
}

Execution to_execution(int n_threads) {
  return {n_threads, [] {
            const py::gil_scoped_acquire gil;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
          }};
}

std::span<const double> optional_span(const py::dict& options, const char* key) {
  return borrowed_doubles(options[key]);
}

py::array to_array(std::vector<double> values, const Shape& shape) {
  using Vector = std::vector<double>;
  auto owned = std::make_unique<Vector>(std::move(values));
  const py::capsule owner(owned.get(), [](void* vector) { delete static_cast<Vector*>(vector); });
  return py::array_t<double>(shape, owned.release()->data(), owner);
}

ComponentOrder to_order(const py::handle& name) {
  return to_enum<ComponentOrder>(name, {"None", "mean", "weight"});
}

void add_trace(Trace trace, py::dict& result) {
  constexpr std::array kEndings = {"converged", "out_of_iterations", "stopped"};
  const Shape shape = {std::ssize(trace.objectives)};
  result["objectives"] = to_array(std::move(trace.objectives), shape);
  result["ending"] = kEndings.at(static_cast<std::size_t>(trace.ending));
}

}  // namespace gmmfast::bindings
