#include "gmmfast/general_em.hpp"

#include "topics.hpp"

namespace gmmfast::bindings {
namespace {

/// `steps` has expect(), maximise() and rounding, and is what the observer gets. They are all
/// Python, so the GIL is kept.
py::dict run(const py::object& steps, double tol, Index max_iter, const py::object& observer) {
  const EmSteps calls{.expect = [&] { return steps.attr("expect")().cast<double>(); },
                      .maximise = [&] { steps.attr("maximise")(); },
                      .rounding = [&] { return steps.attr("rounding").cast<double>(); }};
  const auto watch = to_observer<EmSteps>(observer, [&](const EmSteps&) { return steps; });
  py::dict result;
  add_trace(run_em(calls, {tol, max_iter}, to_execution(1), watch), result);
  return result;
}

}  // namespace

void register_general_em(py::module_& module) { module.def("run_em", run); }

}  // namespace gmmfast::bindings
