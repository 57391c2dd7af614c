#include "conversions.hpp"

#include <array>
#include <memory>

namespace gmmfast::bindings {

std::span<const double> borrowed_doubles(const py::object& value) {
  if (value.is_none()) return {};
  if (!Doubles::check_(value)) throw py::type_error("expected a C-ordered float64 array");
  return to_span(py::reinterpret_borrow<Doubles>(value));
}

Rows to_rows(const py::array& x, const py::object& weights) {
  const bool single = py::isinstance<py::array_t<float>>(x);
  if (x.ndim() != 2 || !(single || py::isinstance<py::array_t<double>>(x))) {
    throw py::type_error("expected a 2-D float32 or float64 array");
  }
  const auto weight_values = borrowed_doubles(weights);
  if (!weights.is_none() && std::ssize(weight_values) != x.shape(0)) {
    throw py::value_error("expected one weight for each row");
  }
  return {.data = x.data(),
          .precision = single ? Precision::float32 : Precision::float64,
          .n_samples = x.shape(0),
          .n_features = x.shape(1),
          .row_stride = x.strides(0) / x.itemsize(),
          .column_stride = x.shape(1) == 1 ? 1 : x.strides(1) / x.itemsize(),
          .weights = weight_values.data()};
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
